# A stand-in for libhsa-runtime64.so.1, under which AMD's real HIP runtime sees emulated GPUs.
#
# hip_rigs has an entry for each HIP that is installed:
#   name     'hip5' or 'hip6'
#   major    5 or 6
#   env      what a test's environment needs for its HIP to be that one, on the stand-in
#   depends  for the test's `depends`
# A test reaches the controls with rigControlOf(dlopen("libhsa-runtime64.so.1", RTLD_NOW)).
hip_rigs = []

fs = import('fs')
hip_libraries = [
  {
    'major': 5,
    'path': run_command(cc.cmd_array(), '-print-file-name=libamdhip64.so.5', check: true).stdout().strip(),
    'remedy': 'install libamdhip64-5',
  },
  {
    'major': 6,
    'path': get_option('hip6_prefix') == '' ? '' : get_option('hip6_prefix') / 'lib/libamdhip64.so.6',
    'remedy': 'set hip6_prefix to a prefix that holds HIP 6.3.3',
  },
]

has_hsa_headers = cxx.has_header('hsa/hsa_ext_amd.h')
if has_hsa_headers
  hsa_exports = meson.current_source_dir() / 'exports.map'
  hsa_stand_in = shared_library(
    'hsa-runtime64',
    'agents.cpp',
    'blit_kernels.cpp',
    'code_object.cpp',
    'dma.cpp',
    'executables.cpp',
    'host_locks.cpp',
    'kernels.cpp',
    'message_pack.cpp',
    'packets.cpp',
    'pools.cpp',
    'queues.cpp',
    'signals.cpp',
    'system.cpp',
    'unsupported.cpp',
    soversion: '1',
    dependencies: rig_common_dep,
    link_args: '-Wl,--version-script=' + hsa_exports,
    link_depends: hsa_exports,
  )

  hip_rig_env = {
    # A search path would not do: HIP's own run path wins over it.
    'LD_PRELOAD': hsa_stand_in.full_path(),
    # Streams beyond this many share hardware queues, where one that waits holds up the others.
    'GPU_MAX_HW_QUEUES': '64',
    # Unless this is set, HIP obeys a CUDA_VISIBLE_DEVICES that was meant for the real GPUs.
    'HIP_VISIBLE_DEVICES': '0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15',
  }
endif

foreach hip : hip_libraries
  hip_name = 'hip@0@'.format(hip['major'])
  if not has_hsa_headers
    hip_missing = 'no HSA headers: install libhsa-runtime-dev'
  elif not (fs.is_absolute(hip['path']) and fs.exists(hip['path']))
    hip_missing = 'no HIP @0@: @1@'.format(hip['major'], hip['remedy'])
  else
    hip_rigs += {
      'name': hip_name,
      'major': hip['major'],
      'env': hip_rig_env + {'GPUABI_HIP_LIBRARY': hip['path']},
      'depends': [hsa_stand_in],
    }
    continue
  endif
  test(
    '@0@ (@1@)'.format(hip_name, hip_missing.replace(':', ';')),
    python,
    args: ['-c', 'print("1..0 # SKIP @0@")'.format(hip_missing)],
    protocol: 'tap',
    suite: 'rigs',
  )
endforeach

subdir('self_test')
