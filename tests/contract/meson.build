subdir('support')

# A case is named after its file, without the folder. The cases run in the order of this list.
contract = executable(
  'contract',
  'devices/configuration.c',
  'devices/errors.c',
  'devices/devices.c',
  'devices/properties.c',
  'devices/contexts.c',
  'allocation/memory.c',
  'allocation/pointers.c',
  'streams/streams.c',
  'streams/events.c',
  'streams/handles.c',
  'streams/hints.c',
  'copies/copies.c',
  'copies/pitched.c',
  'copies/wide_fills.c',
  'copies/copy_shapes.c',
  'copies/copy_mistakes.c',
  'copies/copy_overlaps.c',
  'copies/copy_plans.c',
  'copies/copy_order.c',
  'peers/peer_copies.c',
  'peers/placement.c',
  'streams/ordering.c',
  'order/twin_order.c',
  'devices/threads.c',
  'peers/peer_access.c',
  'kernels/images.c',
  'kernels/modules.c',
  'kernels/launches.c',
  'kernels/registry.c',
  'allocation/pools.c',
  'allocation/pool_reuse.c',
  'allocation/pool_growth.c',
  'allocation/pool_handles.c',
  'allocation/virtual_memory.c',
  'graphs/captures.c',
  'graphs/capture_pageable.c',
  'graphs/capture_threads.c',
  'graphs/graphs.c',
  'graphs/graph_events.c',
  'graphs/graph_memory.c',
  'graphs/graph_nodes.c',
  'graphs/graph_updates.c',
  'graphs/memory_nodes.c',
  'ipc/ipc_addresses.c',
  'ipc/ipc_memory.c',
  'ipc/ipc_events.c',
  'ipc/ipc_threads.c',
  'ipc/ipc_handles.c',
  'ipc/ipc_failures.c',
  'devices/reset.c',
  'main.c',
  'copies/arenas.c',
  'graphs/captured_copies.c',
  'graphs/nodes.c',
  'order/probe.c',
  'ipc/partner.c',
  'allocation/pool_calls.c',
  'copies/random_boxes.c',
  'ipc/shares.c',
  'streams/stream_choice.c',
  'kernels/totals.c',
  dependencies: test_support_dep,
)
contract_for = {'': contract}
foreach variant, link_args : newer_c_libraries
  contract_for += {
    variant: executable(
      'contract' + variant,
      objects: contract.extract_all_objects(recursive: false),
      link_args: link_args,
      dependencies: test_support_dep,
    ),
  }
endforeach

# The Clang that the library chooses for host devices, for tests that wrap it.
test_clang = 'clang++'
foreach version : ['19', '20', '21', '22']
  if find_program('clang++-' + version, required: false).found()
    test_clang = 'clang++-' + version
  endif
endforeach

# A developer's own settings must not change what a test means. Empty counts as unset.
default_settings = {
  'CLANG': test_clang,
  'CXX': '',
  'GPUABI_BACKENDS': '',
  'GPUABI_CHECK': '',
  'GPUABI_COPY_KERNELS': '',
  'GPUABI_COPY_THREADS': '',
  'GPUABI_CUDA_LIBRARY': '',
  'GPUABI_HIP_LIBRARY': '',
  'GPUABI_HOST_DEVICES': '',
  'GPUABI_LOG': '',
  'GPUABI_PEER': '',
  'GPUABI_SPLIT': '',
  'GPUABI_SYNC': '',
  'GPUABI_TRACE': '',
}

on_host = {'GPUABI_BACKENDS': 'host', 'GPUABI_HOST_DEVICES': '3'}
on_sim_cuda = {
  'GPUABI_BACKENDS': 'cuda',
  'GPUABI_CUDA_LIBRARY': sim_cuda.full_path(),
  'GPUABI_RIG_GPUS': '3',
}
no_links = {'GPUABI_RIG_LINKS': 'none'}
three_hosts = '--devices=host,host,host'
three_cudas = '--devices=cuda,cuda,cuda'

# Each run says what it must find, so that none can quietly test another machine than it names.
# name: [suite, environment, expectations, the variant of the program if it needs one]
contract_runs = {
  'host': ['host', on_host, [three_hosts, '--links=6', '--direct=6']],
  'host, staged': [
    'host',
    on_host + {'GPUABI_PEER': 'staged'},
    [three_hosts, '--links=6', '--direct=0'],
  ],
  'host, manual': [
    'host',
    on_host + {'GPUABI_PEER': 'manual'},
    [three_hosts, '--links=6', '--direct=0'],
  ],
  'cuda, links': ['cuda', on_sim_cuda, [three_cudas, '--links=6', '--direct=6']],
  'cuda, no links': ['cuda', on_sim_cuda + no_links, [three_cudas, '--links=0', '--direct=0']],
  'cuda, one-way links': [
    'cuda',
    on_sim_cuda + {'GPUABI_RIG_LINKS': '0>1,2>1'},
    [three_cudas, '--links=2'],
  ],
  'cuda, one GPU split': [
    'cuda',
    on_sim_cuda + {'GPUABI_RIG_GPUS': '1', 'GPUABI_SPLIT': '2'},
    ['--devices=cuda,cuda', '--links=2', '--direct=2'],
  ],
}
# The library runs the second of these to compile for host devices.
contract_rigs = [sim_cuda, retarget_program]

# The newer releases show other GPUs, for which the build has no image.
other_processors = {'6.4': ['gfx942', 'gfx1201'], '7.2': ['gfx950', 'gfx1100']}
foreach hip : hip_rigs
  processors = other_processors.get(hip['release'], ['gfx90a', 'gfx90a'])
  on_hip = hip['env'] + {'GPUABI_BACKENDS': 'hip', 'GPUABI_RIG_GPUS': '3'}
  on_all = hip['env'] + on_sim_cuda + {
    'GPUABI_BACKENDS': 'cuda,hip,host',
    'GPUABI_HOST_DEVICES': '1',
    'GPUABI_RIG_GPUS': '2',
  }
  three_hips = ['--devices=hip,hip,hip', '--hip=@0@'.format(hip['major'])]
  contract_runs += {
    hip['name'] + ', links': [
      'hip',
      on_hip + {'GPUABI_RIG_PROCESSOR': processors[0]},
      three_hips + ['--links=6', '--direct=6'],
      hip['variant'],
    ],
    hip['name'] + ', no links': [
      'hip',
      on_hip + no_links + {'GPUABI_RIG_PROCESSOR': processors[1]},
      three_hips + ['--links=0', '--direct=0'],
      hip['variant'],
    ],
    'cuda, @0@ and host'.format(hip['name']): [
      'mixed',
      on_all,
      ['--devices=cuda,cuda,hip,hip,host', three_hips[1], '--links=4', '--direct=4'],
      hip['variant'],
    ],
  }
  contract_rigs += hip['depends']
endforeach

# The strided copies, batches and plans run again as they do where kernels cannot.
no_copy_kernels = {'GPUABI_COPY_KERNELS': 'off'}
copy_cases = 'copy_*'
runs_without_kernels = ['host', 'cuda, links', 'cuda, no links']
foreach hip : hip_rigs
  runs_without_kernels += hip['name'] + ', links'
endforeach
foreach name : runs_without_kernels
  run = contract_runs[name]
  contract_runs += {
    name + ', no copy kernels': [run[0], run[1] + no_copy_kernels, run[2] + copy_cases, run.get(3, '')],
  }
endforeach

# A sanitizer is slow, so it leaves out runs whose routes the other runs take too.
spared_runs = []
if get_option('b_sanitize') != 'none'
  spared_runs = ['host, staged', 'cuda, no links', 'cuda, links, no copy kernels']
  # For the same reason these two leave out the bulk of the copies.
  foreach name : ['host, manual', 'cuda, one GPU split']
    run = contract_runs[name]
    contract_runs += {name: [run[0], run[1], run[2] + '!(copies|copy_shapes|peer_copies|pitched)/*']}
  endforeach
  foreach hip : hip_rigs
    name = hip['name']
    spared_runs += hip in newest_hip ? [f'@name@, links'] : [f'@name@, no links', f'cuda, @name@ and host']
  endforeach
endif

foreach name, run : contract_runs
  if name in spared_runs
    continue
  endif
  test(
    name,
    contract_for[run.get(3, '')],
    args: [f'--seed=@next_seed@', run[2]],
    env: default_settings + run[1],
    depends: contract_rigs,
    priority: run[0] == 'mixed' ? 2 : 1,
    protocol: 'tap',
    suite: ['contract', run[0]] + (name in slow_runs ? ['slow'] : []),
    timeout: 900,
  )
  next_seed += 1
endforeach

# A thread that stalls in a query keeps HIP's command alive, and with it the memory that it used.
foreach hip : get_option('b_sanitize') == 'none' ? hip_rigs : []
  run = contract_runs[hip['name'] + ', links']
  test(
    hip['name'] + ', stalled queries',
    contract_for[run.get(3, '')],
    args: 'ipc_addresses/*',
    env: default_settings + run[1] + {'GPUABI_RIG_SLOW_LOADS': '1'},
    depends: contract_rigs,
    protocol: 'tap',
    suite: ['contract', 'hip'],
    timeout: 300,
  )
endforeach

on_hardware = executable('on-hardware', 'on_hardware.c', dependencies: test_support_dep)

# name: [environment, arguments]
hardware_runs = {
  'GPUs': [{}, [contract]],
  'GPUs, staged': [{'GPUABI_PEER': 'staged'}, [contract]],
  'GPUs and host': [{}, ['--with-host', contract]],
  'GPUs, no copy kernels': [no_copy_kernels, [contract, copy_cases]],
  'GPUs, staged, no copy kernels': [
    no_copy_kernels + {'GPUABI_PEER': 'staged'},
    [contract, copy_cases],
  ],
}
foreach name, run : hardware_runs
  test(
    name,
    on_hardware,
    args: [run[1], f'--seed=@next_seed@'],
    env: roomy_hip + {'GPUABI_COPY_KERNELS': '', 'GPUABI_PEER': 'auto'} + run[0],
    protocol: 'tap',
    timeout: 1800,
    kwargs: on_gpus,
  )
  next_seed += 1
endforeach
