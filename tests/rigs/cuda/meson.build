sim_cuda_include = include_directories('.')

sim_cuda_objects = static_library(
  'sim_cuda_objects',
  'api/capture.cpp',
  'api/context.cpp',
  'api/copy.cpp',
  'api/device.cpp',
  'api/event.cpp',
  'api/graph.cpp',
  'api/ipc.cpp',
  'api/memory.cpp',
  'api/module.cpp',
  'api/peer.cpp',
  'api/stream.cpp',
  'api/traps.cpp',
  'api/virtual_memory.cpp',
  'driver/call.cpp',
  'driver/captures.cpp',
  'driver/claim.cpp',
  'driver/contexts.cpp',
  'driver/events.cpp',
  'driver/graphs.cpp',
  'driver/imports.cpp',
  'driver/ptx.cpp',
  'driver/shared_event.cpp',
  'driver/state.cpp',
  'driver/streams.cpp',
  'driver/transfers.cpp',
  include_directories: rig_control_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

subdir('editions')
subdir('suite')
