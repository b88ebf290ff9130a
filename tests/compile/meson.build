suite_sources = []
foreach file : [
  'dynamic_shared.cu',
  'globals.cu',
  'header_facts.h',
  'headers.cu',
  'histogram.cu',
  'math.cu',
  'printing.cu',
  'product.cu',
  'reduction.cu',
  'stencil.cu',
  'template.cu',
  'vectors.cu',
]
  suite_sources += custom_target(
    input: 'kernels' / file,
    output: file.underscorify() + '.c',
    command: [python, files('../rigs/kernels/embed.py'), '@OUTPUT@', file.underscorify(), '@INPUT@'],
  )
endforeach

kernel_suite_dep = [test_support_dep, cc.find_library('m')]
kernel_suite = executable(
  'kernel-suite',
  'suite.c',
  suite_sources,
  c_args: '-ffp-contract=off',
  dependencies: kernel_suite_dep,
)

compile_scenarios_dep = [scenario_dep, cc.find_library('m')]
compile_scenarios = executable(
  'compile-scenarios',
  'argument_types.c',
  'cache_files.c',
  'cache_keys.c',
  'copy_kernels.c',
  'language.c',
  'missing.c',
  'mistakes.c',
  'nvrtc.c',
  'nvrtc_releases.c',
  'process_state.c',
  'support/probe.c',
  'support/starts.c',
  'threads.c',
  'vendors.c',
  'warm_starts.c',
  include_directories: 'support',
  dependencies: compile_scenarios_dep,
)

# name: [program, dependencies]
compile_programs = {
  'kernel-suite': [kernel_suite, kernel_suite_dep],
  'compile-scenarios': [compile_scenarios, compile_scenarios_dep],
  'tutorial': [tutorial_example, gpuabi_dep],
}
example_scripts = {'tutorial': 'test_tutorial.py'}
if can_run_gpuabi_cc
  compile_programs += {'stencil': [stencil_example, stencil_dep]}
  example_scripts += {'stencil': 'test_example.py'}
else
  skipped_tests += [['the stencil example', 'it needs gpuabi-cc to run here', 'compile']]
endif
foreach name, program : compile_programs
  programs += {name: program[0]}
  foreach variant, link_args : newer_c_libraries
    programs += {
      name + variant: executable(
        name + variant,
        objects: program[0].extract_all_objects(recursive: false),
        link_args: link_args,
        dependencies: program[1],
      ),
    }
  endforeach
endforeach

nvrtc = get_option('nvrtc_library')
if nvrtc == '' and fs.exists('/usr/local/cuda/lib64/libnvrtc.so')
  nvrtc = '/usr/local/cuda/lib64/libnvrtc.so'
endif
with_nvrtc = on_sim_cuda + {'GPUABI_NVRTC_LIBRARY': nvrtc, 'GPUABI_RIG_GPUS': '2'}
is_sanitized = get_option('b_sanitize') != 'none'
no_cache = {'GPUABI_CACHE_SIZE': 'off'}

# A machine for each compiler. A topic is a source file. The cache is tested with the quickest.
topics_of_each_compiler = ['argument_types', 'language', 'process_state', 'threads', 'warm_starts']
compile_machines = [
  {
    'name': 'host',
    'backend': 'host',
    'env': on_host + {'GPUABI_HOST_DEVICES': '2'},
    'topics': topics_of_each_compiler + ['missing', 'mistakes'],
  },
]
compile_depends = [contract_rigs, hip_forwarder]
if nvrtc != ''
  other_nvrtc = shared_module(
    'other_nvrtc',
    'other_nvrtc.c',
    c_args: '-D_GNU_SOURCE',
    link_args: ['-Wl,--no-as-needed', nvrtc],
    dependencies: dl_dep,
    build_rpath: fs.parent(nvrtc),
  )
  test(
    'the suite of kernels on an NVIDIA GPU, through PTX',
    on_hardware,
    args: kernel_suite,
    env: no_cache + {'GPUABI_NVRTC_LIBRARY': other_nvrtc.full_path(), 'OTHER_NVRTC_RELEASE': '12 0 75'},
    depends: other_nvrtc,
    protocol: 'tap',
    timeout: 1800,
    kwargs: on_gpus,
  )
endif
if nvrtc != '' and 'cuda' in backends_with_kernels
  compile_depends += [other_nvrtc, sim_cuda_old]
  source_sweep = executable(
    'source-sweep',
    '../sweeps/sources.c',
    objects: sweeps.extract_objects('quick_exit.c', 'sweep.c', 'system_faults.c', 'vendor_faults.c'),
    dependencies: scenario_dep,
  )
  source_sweeps = is_sanitized ? '*the_cache: *' : '*'
  if 'heap allocations' in sweep_obstacles
    source_sweeps = '*: vendor calls'
  endif
  test(
    'failing calls under gpuModuleCompile',
    source_sweep,
    args: source_sweeps,
    env: sweep_env + with_nvrtc,
    depends: contract_rigs,
    protocol: 'tap',
    suite: ['sweeps', 'cuda'],
    timeout: 900,
  )
  compile_machines += {
    'name': 'cuda',
    'backend': 'cuda',
    'env': with_nvrtc + {
      'OTHER_NVRTC': other_nvrtc.full_path(),
      'SIM_CUDA_OLD': sim_cuda_old.full_path(),
    },
    'topics': topics_of_each_compiler + ['cache_files', 'cache_keys', 'missing', 'nvrtc', 'nvrtc_releases', 'vendors'],
  }
else
  skipped_tests += [['compiling on cuda', 'install clang and set nvrtc_library', 'compile']]
endif
# At exit HIP 6.3 asks whether its thread for printf lives, after that has ended. The answer lies in
# the thread's stack, which glibc unmaps once a few of the rig's threads have ended too.
lasting_stacks = {'GLIBC_TUNABLES': 'glibc.pthread.stack_cache_size=1073741824'}
foreach hip : 'hip' in backends_with_kernels ? hip_rigs : []
  compile_machines += {
    'name': hip['name'],
    'backend': 'hip',
    'env': hip['env'] + lasting_stacks + {
      'GPUABI_BACKENDS': 'hip',
      'GPUABI_RIG_GPUS': '2',
      'HIP_FORWARDER': hip_forwarder.full_path(),
    },
    'variant': hip['variant'],
    # HIP 5 has its compiler inside.
    'topics': topics_of_each_compiler + ['copy_kernels', 'vendors'] + (hip['major'] > 5 ? ['missing'] : []),
  }
endforeach

# Starting a compiler is slow under a sanitizer, and only some topics reach more of our code.
spared = []
if get_option('b_sanitize') == 'thread'
  spared = ['cache_files', 'cache_keys', 'language', 'missing', 'mistakes', 'nvrtc', 'nvrtc_releases']
  spared += ['argument_types', 'process_state', 'vendors', 'warm_starts']
elif is_sanitized
  spared = ['threads', 'copy_kernels'] + (hip_rigs.length() > 1 ? [hip_rigs[0]['name']] : [])
endif

# In these it matters that HIP has used its compiler before the library does, as it has for a user.
uncached_compile_topics = ['process_state', 'threads']

foreach machine : compile_machines
  # The sanitizers cannot follow the rigs' fibers.
  if machine['backend'] == 'host' or not is_sanitized
    test(
      'the suite of kernels on ' + machine['name'],
      programs['kernel-suite' + machine.get('variant', '')],
      args: '--devices=@0@,@0@'.format(machine['backend']),
      env: default_settings + no_cache + machine['env'],
      depends: contract_rigs,
      protocol: 'tap',
      suite: ['compile', machine['backend']],
      timeout: 600,
    )
  endif
  foreach topic : machine['topics']
    if topic in spared or machine['name'] in spared
      continue
    endif
    test(
      'compile scenarios, @0@, on @1@'.format(topic, machine['name']),
      programs['compile-scenarios' + machine.get('variant', '')],
      args: topic + '/*',
      env: default_settings + no_cache + machine['env'] + (topic in uncached_compile_topics ? no_blit_cache : {}),
      depends: compile_depends,
      protocol: 'tap',
      suite: ['compile', machine['backend']],
      timeout: 600,
    )
  endforeach
endforeach

foreach example, script : example_scripts
  example_test = ['-B', files(script)]
  foreach machine : is_sanitized ? [] : compile_machines
    if example == 'stencil' and machine['backend'] == 'hip' and not has_amd_libraries
      name = 'the stencil example on ' + machine['name']
      skipped_tests += [[name, 'set the option rocm_libraries_prefix', 'compile']]
      continue
    endif
    test(
      f'the @example@ example on ' + machine['name'],
      python,
      args: [
        example_test,
        programs[example + machine.get('variant', '')],
        machine['backend'] == 'host' ? 'host' : 'rig',
      ],
      env: default_settings + python_support + machine['env'],
      depends: contract_rigs,
      protocol: 'tap',
      suite: ['compile', machine['backend']],
      timeout: 600,
    )
  endforeach

  test(
    f'the @example@ example on GPUs',
    python,
    args: [example_test, programs[example], 'gpus'],
    env: python_support,
    protocol: 'tap',
    timeout: 600,
    kwargs: on_gpus,
  )
endforeach

foreach name, arguments : {'GPUs': [], 'GPUs and host': ['--with-host']}
  test(
    'the suite of kernels on ' + name,
    on_hardware,
    args: [arguments, kernel_suite],
    env: no_cache,
    protocol: 'tap',
    timeout: 1800,
    kwargs: on_gpus,
  )
endforeach
