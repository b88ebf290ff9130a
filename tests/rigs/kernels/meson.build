# One source becomes PTX, an AMD code object, and the twin that both rigs run on the CPU.
kernel_source = files('scaled_add.cu')
kernel_compiler = find_program('clang', 'clang-19', version: '>=14', required: false)
kernel_images = {'scaledAddPtx': [], 'scaledAddCodeObject': []}
kernel_twins = []
backends_with_kernels = []

if kernel_compiler.found()
  kernel_twins = custom_target(
    input: kernel_source,
    output: 'scaled_add_twin.o',
    depend_files: ['for_cpu.h', '../common/twins.h'],
    command: [
      kernel_compiler,
      ['-x', 'c++', '-O1', '-fPIC', '-fvisibility=hidden', '-fno-builtin'],
      # Calls common/twin_memory.cpp before each load and store.
      '-fsanitize-coverage=func,trace-loads,trace-stores',
      ['-I', meson.current_source_dir() / '../common'],
      ['-include', files('for_cpu.h'), '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  )

  for_gpu = [kernel_compiler, '-O1', '--cuda-device-only', '-nogpuinc', '-nogpulib']
  backends_with_kernels += 'cuda'
  kernel_images += {
    'scaledAddPtx': custom_target(
      input: kernel_source,
      output: 'scaled_add.ptx',
      depend_files: 'for_ptx.h',
      command: [
        for_gpu,
        ['-x', 'cuda', '--cuda-gpu-arch=sm_50'],
        # An SDK that clang found would raise the PTX version, and so the oldest driver that works.
        '--cuda-path=/nonexistent',
        ['-include', files('for_ptx.h'), '-S', '@INPUT@', '-o', '@OUTPUT@'],
      ],
    ),
  }

  # The compiler answers with the bare name if it finds no such program.
  kernel_linker = run_command(kernel_compiler, '-print-prog-name=lld', check: true).stdout().strip()
  if kernel_linker != 'lld'
    backends_with_kernels += 'hip'
    kernel_images += {
      'scaledAddCodeObject': custom_target(
        input: kernel_source,
        output: 'scaled_add.hsaco',
        depend_files: 'for_amdgpu.h',
        command: [
          for_gpu,
          # The stand-in's processor, and the newest format that HIP 5.2 reads.
          ['-x', 'hip', '--offload-arch=gfx90a', '-mcode-object-version=4'],
          '--no-gpu-bundle-output',
          ['-include', files('for_amdgpu.h'), '@INPUT@', '-o', '@OUTPUT@'],
        ],
      ),
    }
  endif
endif

embedded_kernels = []
foreach name, image : kernel_images
  embedded_kernels += custom_target(
    output: name + '.c',
    command: [python, files('embed.py'), '@OUTPUT@', name, image],
  )
endforeach

scaled_add_dep = declare_dependency(
  link_with: static_library('scaled_add', 'scaled_add.c', embedded_kernels),
  include_directories: include_directories('.'),
)
