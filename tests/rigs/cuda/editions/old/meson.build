# A driver of CUDA 11.2, without any of the calls that the library can do without.
sim_cuda_old = shared_library(
  'cuda',
  edition_source,
  cpp_args: ['-DDRIVER_VERSION=11020', '-DIS_STUB=false'],
  link_args: '-Wl,--version-script=' + editions_dir / 'old.map',
  link_depends: editions_dir / 'old.map',
  kwargs: edition_settings,
)
