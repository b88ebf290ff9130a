# A stand-in for libhsa-runtime64.so.1, under which AMD's real HIP runtime sees emulated GPUs.
#
# hip_rigs has an entry for each HIP that was found, oldest first:
#   name       such as 'hip7.2'
#   release    '7.2'
#   major      7
#   env        what a test's environment needs for its HIP to be that one, on the stand-in
#   depends    for the test's `depends`
#   headers    the folder of its headers, or ''
#   variant    '' if any program can load it, and otherwise its key in newer_c_libraries
# A test reaches the controls with rigControlOf(dlopen("libhsa-runtime64.so.1", RTLD_NOW)).
hip_rigs = []

# A HIP from a newer distribution lies beside the C library that it needs. A program can load it only
# if it is linked once more, with these arguments and with the key at the end of its name.
newer_c_libraries = {}

# The tests hold streams still, which HIP's defaults would pass on to other streams and the caller.
roomy_hip = {
  # Streams beyond this many share hardware queues, where one that waits holds up the others.
  'GPU_MAX_HW_QUEUES': '64',
  # HIP 5 makes the caller wait once a stream has this many operations pending.
  'ROC_SIGNAL_POOL_SIZE': '256',
}

# For the tests of what HIP's compiler does to a process when HIP starts.
no_blit_cache = {'GPUABI_RIG_BLIT_CACHE': ''}

fs = import('fs')
hip_installs = {}
hsa_args = []
foreach prefix : ['/usr'] + get_option('hip_prefixes')
  description = run_command(python, '-B', files('describe_hip.py'), prefix, check: false)
  if description.returncode() != 0
    skipped_tests += [['the tests on HIP in ' + prefix, 'there is no HIP there', 'absent_hip']]
    continue
  endif
  lines = description.stdout().split('\n')
  hip_installs += {
    lines[1]: {
      'library': lines[0],
      'headers': lines[2],
      'own_linker': prefix == '/usr' ? '' : lines[3],
    },
  }
  hsa_args += ['-idirafter', prefix / 'include']
endforeach

has_hsa_headers = cxx.has_header('hsa/hsa_ext_amd.h', args: hsa_args)
if has_hsa_headers
  hsa_exports = meson.current_source_dir() / 'exports.map'
  hsa_stand_in = shared_library(
    'hsa-runtime64',
    'agents.cpp',
    'blit_cache/blit_cache.cpp',
    'blit_cache/comgr.cpp',
    'blit_cache/kept_step.cpp',
    'blit_kernels.cpp',
    'code_object.cpp',
    'dma.cpp',
    'executables.cpp',
    'host_locks.cpp',
    'ipc.cpp',
    'kernels.cpp',
    'message_pack.cpp',
    'packets.cpp',
    'pools.cpp',
    'processor.cpp',
    'queues.cpp',
    'sanitizer_defaults.cpp',
    'signals.cpp',
    'system.cpp',
    'unsupported.cpp',
    'virtual_memory.cpp',
    soversion: '1',
    cpp_args: [hsa_args, rig_args],
    override_options: as_one_unit,
    dependencies: rig_common_dep,
    link_args: '-Wl,--version-script=' + hsa_exports,
    link_depends: hsa_exports,
  )
endif

if not has_hsa_headers
  skipped_tests += [['the tests on HIP', 'install libhsa-runtime-dev', 'rigs']]
  hip_installs = {}
endif

# The thread sanitizer cannot see how HIP synchronizes, since that is not built for it.
if get_option('b_sanitize') == 'thread'
  hip_installs = {}
endif

foreach release : hip_installs.keys()
  install = hip_installs[release]
  libdir = fs.parent(install['library'])
  preloads = [hsa_stand_in.full_path()]
  variant = install['own_linker'] == '' ? '' : '-hip' + release
  if variant != ''
    newer_c_libraries += {
      variant: [
        '-Wl,--dynamic-linker=' + install['own_linker'],
        # The old kind of run path also serves the libraries that a program opens.
        '-Wl,--disable-new-dtags,-rpath,' + libdir,
        '-Wl,--allow-shlib-undefined',
      ],
    }
  elif get_option('b_sanitize').contains('undefined') and not libdir.startswith('/usr/lib')
    # This sanitizer's runtime would load the system's libstdc++, which may be too old for HIP.
    preloads += fs.exists(libdir / 'libstdc++.so.6') ? libdir / 'libstdc++.so.6' : []
  endif
  hip_rigs += {
    'name': 'hip' + release,
    'release': release,
    'major': release.split('.')[0].to_int(),
    'env': roomy_hip + {
      'GPUABI_HIP_LIBRARY': install['library'],
      # A search path would not do: HIP's own run path wins over it.
      'LD_PRELOAD': ':'.join(preloads),
      # Unless this is set, HIP obeys a CUDA_VISIBLE_DEVICES that was meant for the real GPUs.
      'HIP_VISIBLE_DEVICES': '0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15',
      # From 6.4 on, HIP's compiler keeps a cache, by default among the user's files.
      'AMD_COMGR_CACHE_DIR': meson.current_build_dir() / 'comgr-cache',
      'GPUABI_RIG_BLIT_CACHE': meson.current_build_dir() / 'blit-cache-' + release,
    },
    'depends': [hsa_stand_in],
    'headers': install['headers'],
    'variant': variant,
  }
endforeach

# For the tests that gain little from running on every release. Each is a list.
newest_hip = hip_rigs.length() > 0 ? [hip_rigs[-1]] : []
outer_hips = hip_rigs.length() > 1 ? [hip_rigs[0], hip_rigs[-1]] : hip_rigs
# A sanitizer sees only our own code, all of which those two reach.
if get_option('b_sanitize') != 'none'
  hip_rigs = outer_hips
endif

subdir('self_test')
