bench_fixtures = static_library(
  'bench-fixtures',
  'fixtures/box.cpp',
  'fixtures/copy_row.cpp',
  'fixtures/copy_timer.cpp',
  'fixtures/counting_kernel.cpp',
  'fixtures/cuda_copies.cpp',
  'fixtures/cuda_driver.cpp',
  'fixtures/hardware.cpp',
  'fixtures/kernels.cpp',
  'fixtures/pinned_memory.cpp',
  'fixtures/pool_under_test.cpp',
  'fixtures/programs.cpp',
  'fixtures/results.cpp',
  'fixtures/session.cpp',
  'fixtures/stencil.cpp',
  'fixtures/thread_team.cpp',
  dependencies: client_dep,
  override_options: as_one_unit,
  pic: false,
)
fixtures_dep = declare_dependency(
  link_with: bench_fixtures,
  dependencies: [client_dep, threads_dep],
)

gpuabi_bench = executable(
  'gpuabi-bench',
  'cases/batches.cpp',
  'cases/calls.cpp',
  'cases/compiled_kernels.cpp',
  'cases/contiguous.cpp',
  'cases/fields.cpp',
  'cases/first_launch.cpp',
  'cases/graphs.cpp',
  'cases/launches.cpp',
  'cases/peer_copies.cpp',
  'cases/pool_memory.cpp',
  'cases/pool_speed.cpp',
  'cases/queueing.cpp',
  'cases/runtime.cpp',
  'cases/shapes.cpp',
  'cases/staging_memory.cpp',
  'cases/tracing.cpp',
  'cases/transposes.cpp',
  'main.cpp',
  dependencies: fixtures_dep,
  override_options: as_one_unit,
)

if have_fortran
  fortran_bench_driver = static_library(
    'bench-fortran',
    'fortran.cpp',
    dependencies: client_dep,
    pic: false,
  )
  fortran_bench = custom_target(
    input: 'fortran_copies.f90',
    output: 'gpuabi-bench-fortran',
    command: [
      [fortran_program, fortran_module_flag, '@OUTDIR@', '@INPUT@', '-o', '@OUTPUT@'],
      [fortran_bench_driver, bench_fixtures, client_lib, fortran_libraries, '-lstdc++', '-ldl'],
    ],
    build_by_default: true,
  )
endif

if mpi_dep.found()
  exchange_bench = executable(
    'gpuabi-bench-exchange',
    'exchange.cpp',
    cpp_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
    dependencies: [fixtures_dep, mpi_dep],
  )
endif

executable('gpuabi-host-kernels', 'host_kernels.c', dependencies: [gpuabi_dep, cc.find_library('m')])

subdir('compiler')
