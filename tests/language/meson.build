# The suite of the kernel language. A rig loads and launches each case, but cannot run its code.

# A sanitizer would not see into the kernels, and tests/compile covers the library's part.
if is_sanitized
  subdir_done()
endif

language_suite = static_library(
  'language_suite',
  'plain_c.c',
  'plain_cxx.cpp',
  'references.c',
  'suite.c',
  c_args: ['-frounding-math', '-ffp-contract=off'],
  include_directories: include_directories('../../include/gpuabi/cc/sdk', is_system: true),
  dependencies: kernel_suite_dep,
)
language_env = no_cache + {'LANGUAGE_KERNELS': meson.current_source_dir() / 'kernels'}

language_programs = {}
foreach variant, link_args : {'': []} + newer_c_libraries
  language_programs += {
    'from source' + variant: executable(
      'language-from-source' + variant,
      'from_source.c',
      link_whole: language_suite,
      link_args: link_args,
      dependencies: kernel_suite_dep,
    ),
  }
endforeach

# The oldest and the newest hiprtc stand for those between them.
language_machines = ['cuda', 'host']
foreach hip : outer_hips
  language_machines += hip['name']
endforeach

foreach machine : compile_machines
  if machine['name'] in language_machines
    test(
      'the language from source on ' + machine['name'],
      language_programs['from source' + machine.get('variant', '')],
      env: default_settings + machine['env'] + language_env,
      depends: contract_rigs,
      protocol: 'tap',
      suite: ['language', machine['backend']],
      timeout: 600,
    )
  endif
endforeach

on_language_gpus = on_gpus + {'args': '--needs-gpu', 'protocol': 'tap', 'timeout': 600}
test(
  'the language from source on GPUs',
  language_programs['from source'],
  env: language_env,
  kwargs: on_language_gpus,
)

if clangs.length() > 0 and not meson.is_cross_build()
  # HIP 5.2 reads no later version of code objects. The rig's NVIDIA GPUs need no cubins.
  language_flags = [gpuabi_cc_flags, '--offload-arch=gfx90a', '-mcode-object-version=4']
  language_flags += ['-gencode=arch=compute_70,code=compute_70', '-O2']
  language_objects = []
  foreach source : ['built.cu', 'built_native.hip']
    language_objects += custom_target(
      input: source,
      output: '@BASENAME@.o',
      depfile: '@BASENAME@.d',
      command: [gpuabi_cc, language_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
      depends: gpuabi_cc_needs,
    )
  endforeach

  foreach variant, link_args : {'': []} + newer_c_libraries
    language_programs += {
      'built' + variant: executable(
        'language-built' + variant,
        language_objects,
        link_whole: language_suite,
        link_args: link_args,
        link_language: 'cpp',
        dependencies: kernel_suite_dep,
      ),
    }
  endforeach

  foreach machine : compile_machines
    name = 'the language built by gpuabi-cc, on ' + machine['name']
    if machine['backend'] == 'hip' and get_option('rocm_libraries_prefix') == ''
      skipped_tests += [[name, 'set rocm_libraries_prefix', 'language']]
      continue
    endif
    test(
      name,
      language_programs['built' + machine.get('variant', '')],
      env: default_settings + machine['env'],
      depends: contract_rigs,
      protocol: 'tap',
      suite: ['language', machine['backend']],
      timeout: 600,
    )
  endforeach
  test(
    'the language built by gpuabi-cc, on GPUs',
    language_programs['built'],
    kwargs: on_language_gpus,
  )
endif

# NVIDIA's own compiler shows that the cases expect what CUDA gives.
if get_variable('has_cuda_toolkit', false)
  language_by_nvcc = executable(
    'language-by-nvcc',
    custom_target(
      input: 'built.cu',
      output: 'built_nvcc.o',
      depfile: 'built_nvcc.d',
      command: [nvcc, '-DBUILT_BY_NVCC', '--expt-relaxed-constexpr', '-arch=compute_80', vendor_compile_args],
    ),
    link_whole: language_suite,
    link_language: 'cpp',
    dependencies: [kernel_suite_dep, cudart_dep],
  )
  test(
    'the language built by nvcc',
    language_by_nvcc,
    env: {'GPUABI_BACKENDS': 'cuda'},
    kwargs: on_language_gpus,
  )
endif
