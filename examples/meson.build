peer_copy_example = executable(
  'peer_copy',
  'peer_copy.c',
  dependencies: gpuabi_dep,
  override_options: ['c_std=c99'],
)
