# The suite of the kernel language. A rig loads and launches each case, but cannot run its code.

# A sanitizer would not see into the kernels, and tests/compile covers the library's part.
if is_sanitized
  subdir_done()
endif

language_suite = static_library(
  'language_suite',
  'references.c',
  'suite.c',
  c_args: ['-frounding-math', '-ffp-contract=off'],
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

on_language_gpus = on_gpus + {'protocol': 'tap', 'timeout': 600}
test(
  'the language from source on GPUs',
  on_hardware,
  args: language_programs['from source'],
  env: language_env,
  kwargs: on_language_gpus,
)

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
