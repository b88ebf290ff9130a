written_pages = files(
  'gpuabi-cc.1',
  'gpuabi-check.7',
  'gpuabi-compilers.7',
  'gpuabi-copy.7',
  'gpuabi-env.7',
  'gpuabi-fortran.7',
  'gpuabi-kernels.7',
  'gpuabi-peer.7',
  'gpuabi.1',
  'gpuabi.7',
)
install_man(written_pages)

page_examples = files(
  'examples/gpuCopyBatchAsync.c',
  'examples/gpuCopyPlanLaunch.c',
  'examples/gpuCopyStridedAsync.c',
  'examples/gpuDeviceEnablePeerAccess.c',
  'examples/gpuMemcpyPeer.c',
  'examples/gpuModuleCompile.c',
  'examples/gpuModuleCompileEx.c',
)
foreach example : page_examples
  executable(import('fs').stem(example), example, dependencies: gpuabi_dep)
endforeach

# The output is a folder, so that a new function needs no change here and no reconfiguring.
function_pages = custom_target(
  'man-pages',
  input: public_headers,
  output: 'man3',
  command: [
    generate,
    'man-pages',
    '@OUTPUT@',
    '@INPUT@',
    ['--release', meson.project_version()],
    ['--pages', written_pages],
    ['--examples', page_examples],
  ],
  depend_files: generator_modules,
  install: true,
  install_dir: get_option('mandir'),
  install_tag: 'man',
)
