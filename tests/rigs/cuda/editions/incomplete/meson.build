# A driver without cuMemcpyAsync, which the library requires.
sim_cuda_incomplete = shared_library(
  'cuda',
  edition_source,
  cpp_args: ['-DDRIVER_VERSION=13000', '-DIS_STUB=false'],
  link_args: '-Wl,--version-script=' + editions_dir / 'incomplete.map',
  link_depends: editions_dir / 'incomplete.map',
  kwargs: edition_settings,
)
