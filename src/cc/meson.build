# What gpuabi-cc shares with the program that compiles for gpuModuleCompile.
cc_shared_sources = files(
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
