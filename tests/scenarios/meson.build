scenario_include = [include_directories('support'), rig_control_include, sim_cuda_include]

scenario_support = static_library(
  'scenario_support',
  'support/child.c',
  'support/copy_threads.c',
  'support/exported.c',
  'support/libraries.c',
  'support/main.c',
  'support/scenario.c',
  'support/vendor.c',
  include_directories: scenario_include,
  dependencies: test_support_dep,
)
scenario_dep = declare_dependency(
  link_with: scenario_support,
  include_directories: scenario_include,
  dependencies: [test_support_dep, dl_dep],
)

hip_forwarder = shared_module(
  'hip_forwarder',
  '../rigs/common/calls.cpp',
  'support/hip_forwarder.cpp',
  include_directories: [public_include, internal_include, rig_control_include],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,ALL'],
  dependencies: [threads_dep, dl_dep],
)

scenarios = executable(
  'scenarios',
  'backends/adoption.c',
  'backends/hip7.c',
  'backends/hip_images.c',
  'backends/hip_queues.c',
  'backends/host_devices.c',
  'backends/hsa_memory.c',
  'backends/lazy_loading.c',
  'copies/copy_routes.c',
  'copies/fallbacks.c',
  'copies/in_place.c',
  'copies/large.c',
  'copies/pageable.c',
  'copies/waits.c',
  'faults/faulted_devices.c',
  'faults/faults.c',
  'faults/sync.c',
  'lifetime/lifetime.c',
  'peers/kernels.c',
  'peers/links.c',
  'peers/peer_limits.c',
  'peers/shared_peers.c',
  'processes/dead_processes.c',
  'processes/file_limit.c',
  'processes/ranks.c',
  'processes/shared_links.c',
  'processes/visible_devices.c',
  'resources/pool_costs.c',
  'resources/resources.c',
  'resources/scarcity.c',
  'start_up/cuda_loader.c',
  'start_up/hip_loader.c',
  'start_up/hip_versions.c',
  'start_up/rocm_path.c',
  'start_up/settings.c',
  'start_up/start_up.c',
  include_directories: internal_include,
  dependencies: [scenario_dep, scaled_add_dep],
)

# These cases use no control of a rig, so they run on a real GPU too. Devices 0 and 1 must be the
# vendor's, and the last one a host device.
neighbours = executable(
  'beside-neighbours',
  'neighbours/capture.c',
  'neighbours/cuda_contexts.c',
  'neighbours/cuda_mappings.c',
  'neighbours/foreign.c',
  'neighbours/foreign_copies.c',
  'neighbours/guest.c',
  'neighbours/recovery.c',
  dependencies: scenario_dep,
)

reopen = executable(
  'reopen',
  'lifetime/reopen.c',
  include_directories: public_include,
  dependencies: [threads_dep, dl_dep],
)

# The system's libstdc++ would keep a newer HIP from loading. But where the library uses a shared
# one, a second in the program would take part in its exceptions.
own_cxx_runtime_dep = declare_dependency(
  link_args: get_option('static_cxx_runtime') ? ['-static-libstdc++', '-static-libgcc'] : [],
)
destructors_dep = [gpuabi_dep, threads_dep, own_cxx_runtime_dep]
destructors = executable('destructors', 'lifetime/destructors.cpp', dependencies: destructors_dep)

# name: [program, dependencies]
scenario_programs = {
  'scenarios': [scenarios, scenario_dep],
  'beside-neighbours': [neighbours, scenario_dep],
  'reopen': [reopen, [threads_dep, dl_dep]],
  'destructors': [destructors, destructors_dep],
}
programs = {}
foreach name, program : scenario_programs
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

scenario_env = default_settings + {
  'HIP_FORWARDER': hip_forwarder.full_path(),
  'LIBGPUABI': gpuabi_lib.full_path(),
  'SIM_CUDA': sim_cuda.full_path(),
  'SIM_CUDA_INCOMPLETE': sim_cuda_incomplete.full_path(),
  'SIM_CUDA_OLD': sim_cuda_old.full_path(),
  'SIM_CUDA_STUB': sim_cuda_stub.full_path(),
}
scenario_depends = [
  contract_rigs,
  hip_forwarder,
  sim_cuda_incomplete,
  sim_cuda_old,
  sim_cuda_stub,
]

# A topic is a source file, and each machine names the topics that it can run.
topics_anywhere = ['lifetime', 'sync', 'waits']
topics_on_rigs = topics_anywhere + [
  'adoption',
  'kernels',
  'links',
  'pageable',
  'scarcity',
  'shared_peers',
  'visible_devices',
]
# These start several processes for each case, so only the newest HIP has them.
sharing_anywhere = ['dead_processes', 'file_limit']
sharing_on_rigs = sharing_anywhere + ['faulted_devices', 'shared_links']
# These meet what HIP's compiler does when HIP starts: it writes files, and leaves work for the exit.
uncached_topics = ['file_limit', 'lifetime']
neighbour_topics = ['capture', 'foreign', 'guest', 'recovery']

scenario_machines = [
  {
    'name': 'host',
    'backend': 'host',
    'env': {},
    'variant': '',
    'topics': topics_anywhere + sharing_anywhere + ['host_devices', 'large', 'ranks'],
    'neighbour_topics': [],
  },
  {
    'name': 'cuda',
    'backend': 'cuda',
    'env': {'GPUABI_CUDA_LIBRARY': sim_cuda.full_path()},
    'variant': '',
    'topics': topics_on_rigs + sharing_on_rigs + [
      'copy_routes',
      'cuda_loader',
      'fallbacks',
      'faults',
      'in_place',
      'large',
      'lazy_loading',
      'peer_limits',
      'pool_costs',
      'ranks',
      'resources',
      'settings',
      'start_up',
    ],
    'neighbour_topics': neighbour_topics + ['cuda_contexts', 'cuda_mappings'],
  },
]
foreach hip : hip_rigs
  topics = topics_on_rigs + (hip in outer_hips ? ['large'] : [])
  topics += ['hip_images', 'hip_loader', 'hip_queues', 'hsa_memory']
  topics += hip['major'] > 5 ? ['in_place', 'rocm_path'] : []
  topics += hip['major'] == 7 ? 'hip7' : []
  topics += hip in newest_hip ? sharing_on_rigs : []
  topics += hip['major'] > 5 and hip in newest_hip ? 'hip_versions' : []
  # HIP 5 starts slowly under a sanitizer, so it keeps the topics that take other paths there.
  is_brief = get_option('b_sanitize') != 'none' and hip['major'] == 5 and hip not in newest_hip
  scenario_machines += {
    'name': hip['name'],
    'backend': 'hip',
    'env': hip['env'],
    'variant': hip['variant'],
    'topics': is_brief ? ['hip_images', 'hip_queues', 'lifetime', 'waits'] : topics,
    'neighbour_topics': is_brief ? ['capture'] : neighbour_topics,
  }
endforeach

foreach machine : scenario_machines
  variant = machine['variant']
  helpers = [programs['reopen' + variant], programs['destructors' + variant]]
  foreach topic : machine['topics'] + machine['neighbour_topics']
    name = '@0@ on @1@'.format(topic, machine['name'])
    if topic in ['in_place', 'kernels', 'lazy_loading'] and machine['backend'] not in backends_with_kernels
      skipped_tests += [[name, 'install clang and lld', 'scenarios']]
      continue
    endif
    is_neighbour = topic in machine['neighbour_topics']
    run_suites = [topic == 'large' ? 'large' : 'scenarios', machine['backend']]
    test(
      name,
      programs[(is_neighbour ? 'beside-neighbours' : 'scenarios') + variant],
      args: [topic == 'large' ? ['--needs-gib=12'] : [], topic + '/*'],
      env: scenario_env + machine['env'] + (topic in uncached_topics ? no_blit_cache : {}) + {
        'GPUABI_BACKENDS': machine['backend'] + (is_neighbour ? ',host' : ''),
        'GPUABI_RIG_GPUS': '2',
        'REOPEN': helpers[0].full_path(),
        'DESTRUCTORS': helpers[1].full_path(),
      },
      depends: [scenario_depends, helpers],
      protocol: 'tap',
      suite: run_suites + (name in slow_runs ? ['slow'] : []),
      timeout: 600,
    )
  endforeach
endforeach

# Each process on HIP compiles the copy kernels, so only a few of these cases run there. HIP 6 would
# look for its compiler beside the forwarder that counts the calls.
copy_routes_on_hip = {
  'a halo plan': 'a_plan_of_26_*',
  'short rows without kernels': 'no_route_*: links, no kernels',
  'a disabled link': 'kernels_between_peers_*',
}
foreach hip : hip_rigs
  foreach name, pattern : hip['major'] == 5 ? copy_routes_on_hip : {}
    test(
      'copy_routes, @0@, on @1@'.format(name, hip['name']),
      scenarios,
      args: 'copy_routes/' + pattern,
      env: scenario_env + hip['env'] + {'GPUABI_BACKENDS': 'hip'},
      depends: scenario_depends,
      protocol: 'tap',
      suite: ['scenarios', 'hip'],
      timeout: 600,
    )
  endforeach
endforeach

test(
  'placement on cuda',
  executable('placement', 'processes/placement.c', dependencies: scenario_dep),
  env: default_settings + on_sim_cuda,
  depends: sim_cuda,
  protocol: 'tap',
  suite: ['scenarios', 'cuda'],
  timeout: 600,
)

one_gpu_split = {'GPUABI_BACKENDS': 'cuda,host', 'GPUABI_SPLIT': '2'}

test(
  'neighbours on one cuda GPU split',
  neighbours,
  env: default_settings + on_sim_cuda + one_gpu_split + {'GPUABI_RIG_GPUS': '1'},
  depends: sim_cuda,
  protocol: 'tap',
  suite: ['scenarios', 'cuda'],
  timeout: 600,
)

test(
  'neighbours on an NVIDIA GPU',
  neighbours,
  args: '--needs-gpu',
  env: default_settings + one_gpu_split,
  protocol: 'tap',
  timeout: 1800,
  kwargs: on_gpus,
)
