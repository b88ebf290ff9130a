# Each edition is a libcuda.so.1 in a folder of its own, which a test can put on LD_LIBRARY_PATH.
edition_source = files('edition.cpp')
edition_settings = {
  'soversion': '1',
  'link_whole': sim_cuda_objects,
  'include_directories': sim_cuda_include,
  'dependencies': rig_common_dep,
  'gnu_symbol_visibility': 'hidden',
}
editions_dir = meson.current_source_dir()

subdir('current')
subdir('old')
subdir('incomplete')
subdir('stub')
