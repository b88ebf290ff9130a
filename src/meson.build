sources = files(
  'common/api/contexts.cpp',
  'common/api/copies.cpp',
  'common/api/current_device.cpp',
  'common/api/devices.cpp',
  'common/api/errors.cpp',
  'common/api/events.cpp',
  'common/api/info.cpp',
  'common/api/memory.cpp',
  'common/api/native.cpp',
  'common/api/peer_copies.cpp',
  'common/api/peers.cpp',
  'common/api/pointers.cpp',
  'common/api/process.cpp',
  'common/api/startup.cpp',
  'common/api/streams.cpp',
  'common/api/vendor_runtimes.cpp',
  'common/memory/allocator.cpp',
  'common/transfer/link_proof.cpp',
  'common/transfer/planner.cpp',
  'common/transfer/router.cpp',
  'common/transfer/shape.cpp',
  'common/transfer/staging.cpp',
  'common/order/barrier.cpp',
  'common/order/crossings.cpp',
  'common/order/handoff.cpp',
  'common/order/lane.cpp',
  'common/order/lane_pool.cpp',
  'common/order/queue.cpp',
  'common/core/allocations.cpp',
  'common/core/context_table.cpp',
  'common/core/current_context.cpp',
  'common/core/devices.cpp',
  'common/core/events.cpp',
  'common/core/grants.cpp',
  'common/core/locator.cpp',
  'common/core/peer_lists.cpp',
  'common/core/properties.cpp',
  'common/core/resource.cpp',
  'common/core/streams.cpp',
  'common/backend/box.cpp',
  'common/backend/entry_point.cpp',
  'common/backend/loader.cpp',
  'common/base/error.cpp',
  'common/base/library_search.cpp',
  'common/base/log.cpp',
  'common/base/pages.cpp',
  'common/base/settings.cpp',
  'common/base/shared_library.cpp',
  'common/base/text.cpp',
  'cuda/api.cpp',
  'cuda/contexts.cpp',
  'cuda/devices.cpp',
  'cuda/memory.cpp',
  'cuda/queues.cpp',
  'cuda/vendor.cpp',
  'hip/api.cpp',
  'hip/beacons.cpp',
  'hip/contexts.cpp',
  'hip/devices.cpp',
  'hip/memory.cpp',
  'hip/queues.cpp',
  'hip/vendor.cpp',
  'host/context.cpp',
  'host/contexts.cpp',
  'host/devices.cpp',
  'host/driver.cpp',
  'host/memory.cpp',
  'host/queues.cpp',
  'host/stream.cpp',
  'host/workers.cpp',
)

internal_include = include_directories('.', 'common')

# Never unloaded: worker threads, exit handlers and thread keys all point into it.
link_args = ['-Wl,--version-script=' + version_script.full_path(), '-Wl,-z,nodelete']
if get_option('static_cxx_runtime')
  link_args += ['-static-libstdc++', '-static-libgcc']
endif

# Not b_coverage, which would also slow the rigs down.
coverage_args = get_option('coverage') ? ['--coverage'] : []

gpuabi_lib = shared_library(
  'gpuabi',
  sources,
  error_texts,
  version: meson.project_version(),
  include_directories: [public_include, internal_include],
  cpp_args: [cxx.get_supported_arguments('-fno-plt', '-fno-semantic-interposition'), coverage_args],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: [link_args, coverage_args],
  link_depends: version_script,
  dependencies: [threads_dep, dl_dep],
  install: true,
)

gpuabi_dep = declare_dependency(link_with: gpuabi_lib, include_directories: public_include)
meson.override_dependency('gpuabi', gpuabi_dep)

import('pkgconfig').generate(
  gpuabi_lib,
  description: 'One C library for NVIDIA and AMD GPUs, chosen at run time',
)
