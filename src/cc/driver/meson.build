# An installed gpuabi-cc finds the rest by these, so the installation can be moved.
includedir_from_bindir = run_command(
  path_from_bindir,
  get_option('prefix') / get_option('includedir'),
  check: true,
).stdout().strip()

# In the build tree it reads this file instead: the library's folder, and then the headers'.
configure_file(
  input: 'gpuabi-cc.layout.in',
  output: 'gpuabi-cc.layout',
  configuration: {'source': meson.project_source_root(), 'build': meson.project_build_root()},
)

gpuabi_cc = executable(
  'gpuabi-cc',
  'back_end.cpp',
  'braced_sizes.cpp',
  'bundle.cpp',
  'dependencies.cpp',
  'device_code.cpp',
  'diagnostics.cpp',
  'front_end.cpp',
  'host_code.cpp',
  'host_compiler.cpp',
  'installation.cpp',
  'interface.cpp',
  'kernel_file.cpp',
  'link.cpp',
  'main.cpp',
  'managed.cpp',
  'options.cpp',
  'relocatable.cpp',
  'session.cpp',
  'supervisor.cpp',
  'symbols.cpp',
  'targets.cpp',
  'vendor_files.cpp',
  'word_lists.cpp',
  cpp_args: [
    '-DGPUABI_INCLUDE_DIR="@0@"'.format(includedir_from_bindir),
    '-DGPUABI_LIBRARY_DIR="@0@"'.format(libdir_from_bindir),
    '-DGPUABI_VERSION_TEXT="@0@"'.format(meson.project_version()),
  ],
  dependencies: cc_shared_dep,
  # Nearly all of its time is spent in Clang and LLVM, so optimizing it would only slow our build.
  override_options: as_one_unit + ['optimization=0'],
  install: true,
)
meson.override_find_program('gpuabi-cc', gpuabi_cc)

# What must be built before gpuabi-cc can run in the build tree.
gpuabi_cc_needs = [gpuabi_cc, gpuabi_lib, sdk_headers]

# What tells gpuabi-cc where the vendors' device libraries are, if not in the usual places.
gpuabi_cc_flags = []
foreach flag, option : {'--cuda-path=': 'libdevice_prefix', '--rocm-path=': 'rocm_libraries_prefix'}
  if get_option(option) != ''
    gpuabi_cc_flags += flag + get_option(option)
  endif
endforeach

clangs = []
foreach release : ['22', '21', '20', '19']
  if find_program('clang++-' + release, required: false, native: true).found()
    clangs += 'clang++-' + release
  endif
endforeach
can_run_gpuabi_cc = clangs.length() > 0 and not meson.is_cross_build()
has_amd_libraries = get_option('rocm_libraries_prefix') != ''

# The command of a custom target that makes an object of a file with kernels.
object_arguments = ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
compile_kernels = [gpuabi_cc, gpuabi_cc_flags, object_arguments]
