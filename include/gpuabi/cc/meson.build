# What gpuabi-cc gives the files that it compiles.
install_headers('kernel_calls.h', 'launches.h', 'nvtx_events.h', 'prelude.h', subdir: 'gpuabi/cc')
install_subdir('sdk', install_dir: get_option('includedir') / 'gpuabi' / 'cc')

# The output is a folder, which is installed over the written headers of sdk.
sdk_headers = custom_target(
  'sdk-headers',
  input: public_headers,
  output: 'sdk',
  command: [generate, 'sdk-headers', '@OUTPUT@', '@INPUT@'],
  depend_files: [generator_modules, 'kernel_calls.h'],
  install: true,
  install_dir: get_option('includedir') / 'gpuabi' / 'cc',
  install_tag: 'devel',
)
