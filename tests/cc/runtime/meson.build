# The library's side of gpuabi-cc: launches, variables, and the headers of files with no port.
sdk_args = ['-isystem', sdk_headers.full_path()]
sdk_dep = declare_dependency(compile_args: sdk_args, sources: sdk_headers, dependencies: gpuabi_dep)

test(
  'cc-headers',
  python,
  args: ['-B', files('test_headers.py'), sdk_headers.full_path(), gpuabi_lib],
  depends: sdk_headers,
  env: {'PYTHONPATH': [meson.project_source_root() / 'tools', python_support['PYTHONPATH']]},
  protocol: 'tap',
  suite: 'cc',
)
test(
  'cc-own-names',
  executable('own-names', 'own_names.c', dependencies: sdk_dep),
  env: default_settings + on_host,
  suite: 'cc',
)

# Under a sanitizer the contract's cases of the registry do this work.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# The rigs' GPUs are sm_90 and gfx90a, and HIP 5.2 reads no later code objects than version 4.
runtime_test_flags = ['-O1', '--offload-arch=gfx90a', '-mcode-object-version=4']
if not has_amd_libraries
  runtime_test_flags = ['-O1', '--targets=nvidia,host']
endif
foreach folder : ['tests/contract/support', 'tests/rigs/common', 'tests/rigs/kernels']
  runtime_test_flags += '-I' + meson.project_source_root() / folder
endforeach

runtime_cases = custom_target(
  input: 'cuda.cu',
  output: 'cuda.o',
  depfile: 'cuda.d',
  command: [compile_kernels, runtime_test_flags],
  depends: gpuabi_cc_needs,
)
runtime_plugin = shared_module(
  'plugin',
  custom_target(
    input: 'plugin.hip',
    output: 'plugin.o',
    depfile: 'plugin.d',
    command: [compile_kernels, runtime_test_flags, '-Xcompiler', '-fPIC,-fvisibility=hidden'],
    depends: gpuabi_cc_needs,
  ),
  link_language: 'c',
  dependencies: gpuabi_dep,
)

runtime_programs = {}
foreach variant, link_args : {'': []} + newer_c_libraries
  runtime_programs += {
    variant: executable(
      'cc-runtime' + variant,
      'plain.c',
      runtime_cases,
      link_args: link_args,
      dependencies: [test_support_dep, sdk_dep],
    ),
  }
endforeach

# The program sets the back ends itself, to show that no constructor has started the library.
runtime_env = default_settings + {'TEST_PLUGIN': runtime_plugin.full_path()}
runtime_runs = {
  'host': {'env': on_host},
  'host, checked': {'env': on_host + {'GPUABI_CHECK': 'abort', 'GPUABI_HOST_DEVICES': '2'}},
  'cuda and host': {
    'env': on_host + on_sim_cuda + {'GPUABI_BACKENDS': 'cuda,host', 'GPUABI_RIG_GPUS': '2'},
  },
}
foreach hip : has_amd_libraries ? outer_hips : []
  on_two_hips = hip['env'] + {'GPUABI_BACKENDS': 'hip', 'GPUABI_RIG_GPUS': '2'}
  runtime_runs += {hip['name']: {'env': on_two_hips, 'variant': hip['variant']}}
endforeach
if not has_amd_libraries
  skipped_tests += [['cc-runtime on HIP', 'set the option rocm_libraries_prefix', 'cc']]
endif

foreach name, run : runtime_runs
  backends = {'GPUABI_BACKENDS': 'none', 'TEST_BACKENDS': run['env']['GPUABI_BACKENDS']}
  test(
    'cc-runtime on ' + name,
    runtime_programs[run.get('variant', '')],
    env: runtime_env + run['env'] + backends,
    depends: [runtime_plugin, contract_rigs],
    protocol: 'tap',
    suite: 'cc',
    timeout: 120,
  )
endforeach
test(
  'cc-runtime on GPUs',
  runtime_programs[''],
  env: runtime_env + {'GPUABI_SPLIT': '2', 'TEST_BACKENDS': ''},
  depends: runtime_plugin,
  protocol: 'tap',
  kwargs: on_gpus,
)
