project(
  'gpuabi',
  'c',
  'cpp',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=0.63.0',
  default_options: [
    'c_std=gnu11',
    'cpp_std=c++20',
    'warning_level=2',
    'buildtype=debugoptimized',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
cxx = meson.get_compiler('cpp')
python = find_program('python3')
threads_dep = dependency('threads')
dl_dep = cxx.find_library('dl', required: false)
# For an example and a benchmark. The library does not use it.
mpi_dep = dependency('mpi', language: 'c', include_type: 'system', required: false)

# Most of a C++ file's compile time goes into its headers and their templates, so a target's files
# are compiled as one.
as_one_unit = get_option('unity_build') ? ['unity=on', 'unity_size=100'] : []
if get_option('unity_build')
  # GCC takes each included source for a header, and warns of its file-local types.
  add_project_arguments(cxx.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')
endif

# Functions and line numbers are all that a backtrace needs. Types and variables would make the
# library several times as large, so only an unoptimized build has them.
has_only_line_tables = get_option('debug') and get_option('optimization') not in ['0', 'g']
if has_only_line_tables
  add_project_arguments('-g1', language: ['c', 'cpp'])
endif

subdir('include')
subdir('src')
subdir('src/cli')
subdir('src/cc')
subdir('src/fortran')
subdir('cmake')
subdir('man')
subdir('examples')

# An installation needs neither of these.
if get_option('tests').disabled() or meson.is_subproject()
  subdir_done()
endif
subdir('bench')

cmocka_dep = dependency('cmocka', required: get_option('tests'))
if cmocka_dep.found()
  subdir('tests')
endif
