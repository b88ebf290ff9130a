# The toolkit's link-time stub: every call gives CUDA_ERROR_STUB_LIBRARY.
sim_cuda_stub = shared_library(
  'cuda',
  edition_source,
  cpp_args: ['-DDRIVER_VERSION=13000', '-DIS_STUB=true'],
  link_args: '-Wl,--version-script=' + editions_dir / 'all.map',
  link_depends: editions_dir / 'all.map',
  kwargs: edition_settings,
)
