mpirun = find_program('mpirun', required: false)
if not (mpi_dep.found() and mpirun.found())
  skipped_tests += [['ranks under MPI', 'install Open MPI', 'mpi']]
  subdir_done()
endif

lost_face = shared_module(
  'lost_face',
  'lost_face.c',
  c_args: '-D_GNU_SOURCE',
  include_directories: public_include,
  dependencies: dl_dep,
)

mpi_test_environment = cli_test_environment + {
  'LD_LIBRARY_PATH': meson.current_build_dir(),
  'PYTHONPATH': meson.project_source_root() / 'tests/cli',
  'TEST_MPIRUN': mpirun.full_path(),
}

bound_device = executable('bound_device', 'bound_device.c', dependencies: [gpuabi_dep, mpi_dep])

foreach name, programs : {'binding': [bound_device], 'exchange_bench': [exchange_bench, lost_face]}
  test(
    'mpi-' + name,
    python,
    args: files('test_@0@.py'.format(name)),
    depends: [programs, sim_cuda],
    env: mpi_test_environment,
    protocol: 'tap',
    suite: 'mpi',
    timeout: 300,
  )
endforeach

if not can_run_gpuabi_cc
  skipped_tests += [['the solvers', 'they need gpuabi-cc to run here', 'mpi']]
elif 'Fortran' not in jacobi_solvers
  skipped_tests += [['Fortran solver', 'build with the compiler that MPI was built for', 'mpi']]
endif

foreach language, solver : jacobi_solvers
  foreach machine, backends : {'host devices': 'host', 'a GPU': ''}
    test(
      '@0@ solver on @1@'.format(language, machine),
      python,
      args: files('test_solver.py'),
      depends: [solver, gpuabi_command, lost_face],
      env: mpi_test_environment + {'TEST_SOLVER': solver.full_path(), 'TEST_BACKENDS': backends},
      protocol: 'tap',
      timeout: 600,
      kwargs: backends == 'host' ? {'suite': 'mpi'} : on_gpus,
    )
  endforeach
endforeach
