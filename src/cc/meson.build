# What gpuabi-cc shares with the program that compiles for gpuModuleCompile.
cc_shared_sources = files(
  'cpu/arithmetic.cpp',
  'cpu/cpu.cpp',
  'cpu/debug_info.cpp',
  'cpu/guards.cpp',
  'cpu/kernel.cpp',
  'cpu/live_values.cpp',
  'cpu/loops.cpp',
  'cpu/nvptx.cpp',
  'cpu/regions.cpp',
  'cpu/services.cpp',
  'cpu/splitting.cpp',
  'cpu/tables.cpp',
  'cpu/waits.cpp',
  'llvm/api.cpp',
  'llvm/builder.cpp',
  'llvm/module.cpp',
  'toolchain.cpp',
)
cc_shared_dep = declare_dependency(
  include_directories: [public_include, internal_include],
  compile_args: lock_order_args,
  link_with: [
    static_library(
      'cc_shared',
      cc_shared_sources,
      override_options: as_one_unit,
      kwargs: compile_settings,
    ),
    base_lib,
    support_lib,
  ],
  link_args: coverage_args,
  dependencies: [threads_dep, dl_dep],
)

# The library looks for it in its own folder, and in a folder of this name there.
retarget_program = executable(
  'gpuabi-retarget',
  'cpu/main.cpp',
  dependencies: cc_shared_dep,
  install: true,
  install_dir: get_option('libdir') / 'gpuabi',
)

subdir('driver')
