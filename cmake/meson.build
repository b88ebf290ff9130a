# The package for find_package(gpuabi). Its paths are relative, so an installation can be moved.
cmake_dir = get_option('libdir') / 'cmake' / 'gpuabi'
cmake_values = {'version': meson.project_version()}
foreach name, folder : {
  'library_dir': get_option('libdir'),
  'program_dir': get_option('bindir'),
  'include_dir': get_option('includedir'),
  'fortran_source_dir': fortran_source_dir,
}
  relative = run_command(
    python,
    ['-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))'],
    [get_option('prefix') / folder, get_option('prefix') / cmake_dir],
    check: true,
  )
  cmake_values += {name: relative.stdout().strip()}
endforeach

foreach name : ['gpuabiConfig.cmake', 'gpuabiConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: cmake_values,
    install_dir: cmake_dir,
    install_tag: 'devel',
  )
endforeach
