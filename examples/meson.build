peer_copy_example = executable(
  'peer_copy',
  'peer_copy.c',
  dependencies: gpuabi_dep,
  override_options: ['c_std=c99'],
)

tutorial_example = executable(
  'tutorial',
  'tutorial.c',
  dependencies: gpuabi_dep,
  override_options: ['c_std=c99'],
)

jacobi_solvers = {}
if not can_run_gpuabi_cc
  message('The Jacobi and stencil examples are left out: they need a native build, and Clang 19 to 22')
  subdir_done()
endif

# A build that is only to be installed must not depend on Clang, or on a vendor's device libraries.
on_request = {'build_by_default': not get_option('tests').disabled()}

# Every release of HIP reads this version of code object.
example_flags = ['-mcode-object-version=4']

stencil_dep = declare_dependency(
  link_with: static_library(
    'stencil_kernel',
    custom_target(
      input: 'stencil.cu',
      output: 'stencil_kernel.o',
      depfile: 'stencil_kernel.d',
      command: [compile_kernels, example_flags, '--fmad=false'],
      depends: gpuabi_cc_needs,
    ),
    kwargs: on_request,
  ),
  dependencies: gpuabi_dep,
)
stencil_example = executable(
  'stencil',
  'stencil.c',
  c_args: '-ffp-contract=off',
  dependencies: stencil_dep,
  override_options: ['c_std=c99'],
  kwargs: on_request,
)

if mpi_dep.found()
  jacobi_kernel = custom_target(
    input: 'jacobi.cu',
    output: 'jacobi_kernel.o',
    depfile: 'jacobi_kernel.d',
    command: [compile_kernels, example_flags],
    depends: gpuabi_cc_needs,
  )
  jacobi_solvers += {
    'C': executable(
      'jacobi',
      'jacobi.c',
      jacobi_kernel,
      dependencies: [gpuabi_dep, mpi_dep, cc.find_library('m', required: false)],
      kwargs: on_request,
    ),
  }
endif

if mpi_dep.found() and have_fortran
  # Debian's pkg-config file lacks the folder of the modules.
  mpi_fortran_dep = dependency('mpi', language: 'fortran', method: 'config-tool', required: false)
  # Only the compiler that MPI was built for can read its module.
  if mpi_fortran_dep.found() and fc.compiles('use mpi_f08\nend', dependencies: mpi_fortran_dep)
    jacobi_solvers += {
      'Fortran': executable(
        'jacobi_fortran',
        'jacobi.f90',
        jacobi_kernel,
        fortran_module[1],
        include_directories: include_directories('../src/fortran'),
        link_with: [gpuabi_fortran_lib, gpuabi_lib],
        dependencies: mpi_fortran_dep,
        kwargs: on_request,
      ),
    }
  endif
endif
