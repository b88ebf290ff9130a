# One file of kernels is built by both compilers with the same flags, and linked into one program.
bench_nvcc = find_program('/usr/local/cuda/bin/nvcc', 'nvcc', required: false)
if not (can_run_gpuabi_cc and bench_nvcc.found()) or get_option('b_sanitize') != 'none'
  subdir_done()
endif
bench_toolkit = import('fs').parent(import('fs').parent(bench_nvcc.full_path()))
bench_cudart = cxx.find_library('cudart_static', dirs: bench_toolkit / 'lib64', required: false)
if not bench_cudart.found()
  subdir_done()
endif

bench_kernel_flags = [
  ['-O3', '-gencode', 'arch=compute_80,code=sm_80'],
  ['-gencode', 'arch=compute_90,code=[sm_90,compute_90]'],
]
executable(
  'gpuabi-bench-compiler',
  'main.cpp',
  custom_target(
    input: 'kernels.cu',
    output: 'by_gpuabi.o',
    depfile: 'by_gpuabi.d',
    command: [compile_kernels, bench_kernel_flags, '--targets=nvidia', '-DLAUNCHERS=byGpuabi'],
    depends: gpuabi_cc_needs,
  ),
  custom_target(
    input: 'kernels.cu',
    output: 'by_nvcc.o',
    depfile: 'by_nvcc.d',
    command: [bench_nvcc, object_arguments, bench_kernel_flags, '-DLAUNCHERS=byNvcc'],
  ),
  include_directories: '..',
  dependencies: [fixtures_dep, bench_cudart, dl_dep, cxx.find_library('rt')],
)
