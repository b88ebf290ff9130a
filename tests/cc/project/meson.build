project('kernels', 'cpp')

gpuabi_cc = generator(find_program('gpuabi-cc'), output: '@PLAINNAME@.o', depfile: '@PLAINNAME@.d',
  arguments: ['-O2', '-fPIC', '@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
executable('program', gpuabi_cc.process('whole.cu'), dependencies: dependency('gpuabi'), link_language: 'cpp')
