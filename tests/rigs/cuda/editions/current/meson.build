# The driver of CUDA 13.0.
sim_cuda = shared_library(
  'cuda',
  edition_source,
  cpp_args: ['-DDRIVER_VERSION=13000', '-DIS_STUB=false'],
  link_args: '-Wl,--version-script=' + editions_dir / 'all.map',
  link_depends: editions_dir / 'all.map',
  kwargs: edition_settings,
)
