# Failure sweeps: each call that the library depends on fails in turn.

# fault: why this build cannot tell the library's calls from others
sweep_obstacles = {}
sweep_args = []
if not get_option('static_cxx_runtime')
  sweep_obstacles += {'thread starts': 'a shared C++ runtime makes these calls for the library'}
  sweep_args += ['-DSHARED_CXX_RUNTIME', '-fexceptions']
elif get_option('b_sanitize') in ['none', 'undefined']
  sweep_args += '-DPLAIN_HEAP'
else
  sweep_obstacles += {'heap allocations': 'the sanitizer needs a shared C++ runtime for this'}
endif

sweeps = executable(
  'sweeps',
  'batches.c',
  'contexts.c',
  'copies.c',
  'graphs.c',
  'ipc.c',
  'memory.c',
  'native.c',
  'peers.c',
  'pools.c',
  'quick_exit.c',
  'start_up.c',
  'streams.c',
  'sweep.c',
  'system_faults.c',
  'vendor_faults.c',
  'virtual_memory.c',
  # Without an image for every rig, this sweep would have no call to fail.
  backends_with_kernels.length() == 2 ? 'modules.c' : [],
  c_args: sweep_args,
  dependencies: scenario_dep,
)

sweeps_for = {'': sweeps}
foreach variant, link_args : newer_c_libraries
  sweeps_for += {
    variant: executable(
      'sweeps' + variant,
      objects: sweeps.extract_all_objects(recursive: false),
      link_args: link_args,
      dependencies: scenario_dep,
    ),
  }
endforeach

sweep_env = default_settings + on_sim_cuda + {
  # Most trials prove a link with megabytes of fresh heap, which costs less in huge pages.
  'GLIBC_TUNABLES': 'glibc.malloc.hugetlb=1',
  'GPUABI_HOST_DEVICES': '3',
  'HIP_FORWARDER': hip_forwarder.full_path(),
}

# The first back end is the one under test. Trials on HIP share a process, which starts only once.
sweep_machines = [
  {
    'name': 'host',
    'env': {'GPUABI_BACKENDS': 'host,cuda'},
    'faults': ['heap allocations', 'mappings', 'thread starts'],
  },
  {
    'name': 'cuda',
    'env': {'GPUABI_BACKENDS': 'cuda,host'},
    'faults': ['vendor calls', 'heap allocations'],
  },
]
# The library makes other calls on each major version, so the newest release of each is swept.
swept_hips = {}
foreach hip : get_option('b_sanitize') == 'none' ? hip_rigs : newest_hip
  swept_hips += {hip['major'].to_string(): hip}
endforeach
foreach major, hip : swept_hips
  # On HIP 5 each wait for a stream makes an event. If HIP will not destroy that, nothing can.
  spared = major == '5' ? {'SPARED_CALL': 'hipEventDestroy'} : {}
  # On HIP 5 the sweep of a graph's nodes takes minutes, and on the newer releases seconds.
  cases = major == '5' ? '!(a_graph_of_nodes_*)' : '*'
  sweep_machines += {
    'name': hip['name'],
    # Each process would compile the copy kernels, so only one scenario turns them on.
    'env': hip['env'] + no_copy_kernels + spared + {'GPUABI_BACKENDS': 'hip,host'},
    'faults': hip in outer_hips ? ['vendor calls', 'heap allocations'] : ['vendor calls'],
    # Each trial of start-up would start HIP, and the library allocates the same on every release.
    'heap allocations': hip in newest_hip ? '*' : '!(start_up)/' + cases,
    # A version between the oldest and the newest differs from both only in a few topics.
    'vendor calls': hip in outer_hips ? '*/' + cases : '@(graphs|ipc|memory|modules|streams|virtual_memory)/*',
    'variant': hip['variant'],
  }
endforeach

foreach machine : sweep_machines
  foreach fault : machine['faults']
    sweep_name = 'failing @0@ on @1@'.format(fault, machine['name'])
    sweep_suites = ['sweeps', machine['env']['GPUABI_BACKENDS'].split(',')[0]]
    sweep_suites += sweep_name in slow_runs ? ['slow'] : []
    if fault in sweep_obstacles
      skipped_tests += [[sweep_name, sweep_obstacles[fault], sweep_suites]]
    else
      test(
        sweep_name,
        sweeps_for[machine.get('variant', '')],
        args: machine.get(fault, '*') + ': ' + fault,
        env: sweep_env + machine['env'],
        depends: [contract_rigs, hip_forwarder],
        priority: 1,
        protocol: 'tap',
        suite: sweep_suites,
        timeout: 900,
      )
    endif
  endforeach
endforeach
