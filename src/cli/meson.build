# What the commands share with each other, and with the programs in bench/.
client_lib = static_library(
  'client',
  'harness/buffer.cpp',
  'harness/dynamic_library.cpp',
  'harness/pattern.cpp',
  'harness/program.cpp',
  'harness/timing.cpp',
  'harness/verifier.cpp',
  'shared/arguments.cpp',
  'shared/json.cpp',
  'shared/layout.cpp',
  'shared/machine_info.cpp',
  'shared/report.cpp',
  'shared/terminal.cpp',
  'shared/units.cpp',
  include_directories: support_include,
  dependencies: gpuabi_dep,
  override_options: as_one_unit,
)
client_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: client_lib,
  # Had the program loaded the system's libstdc++, a HIP that needs a newer one could not load.
  link_args: get_option('static_cxx_runtime') ? ['-static-libstdc++', '-static-libgcc'] : [],
  dependencies: [gpuabi_dep, dl_dep],
)

path_from_bindir = [
  python,
  '-c', 'import os, sys; print(os.path.relpath(sys.argv[2], sys.argv[1]))',
  get_option('prefix') / get_option('bindir'),
]

# A relative run path finds the library under any prefix, even one that is moved later.
libdir_from_bindir = run_command(
  path_from_bindir,
  get_option('prefix') / get_option('libdir'),
  check: true,
).stdout().strip()

subdir('port')

gpuabi_command = executable(
  'gpuabi',
  'bench/bench.cpp',
  'bench/bench_report.cpp',
  'bench/comparison.cpp',
  'bench/copy_buffers.cpp',
  'bench/library_copier.cpp',
  'bench/plain_copier.cpp',
  'bench/workloads.cpp',
  'info/info.cpp',
  'info/unknown_settings.cpp',
  'main.cpp',
  'peers/pair_check.cpp',
  'peers/peers.cpp',
  'peers/peers_report.cpp',
  port_sources,
  'report/json_reader.cpp',
  'report/report.cpp',
  'report/text_file.cpp',
  'report/trace_findings.cpp',
  'report/trace_reader.cpp',
  'report/trace_report.cpp',
  'report/trace_summary.cpp',
  'report/utf16.cpp',
  include_directories: support_include,
  link_args: coverage_args,
  link_with: support_lib,
  dependencies: client_dep,
  override_options: as_one_unit,
  install: true,
  install_rpath: '$ORIGIN' / libdir_from_bindir,
)
