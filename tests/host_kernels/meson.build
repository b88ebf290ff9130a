host_kernels = executable(
  'host-kernels',
  'cache.c',
  'compiling.c',
  'debugger.c',
  'language.c',
  'running.c',
  'toolchain.c',
  dependencies: [scenario_dep, cc.find_library('m')],
)

host_kernel_env = default_settings + {
  'GPUABI_BACKENDS': 'host',
  'KERNEL_SOURCES': meson.current_source_dir() / 'sources',
}

# name: [topic, CXX, the program that it needs]
host_kernel_runs = {
  'language': ['language', '', test_clang],
  'cache': ['cache', test_clang, test_clang],
  'running': ['running', '', test_clang],
  'toolchain': ['toolchain', '', test_clang],
}
# A sanitizer sees only the library's part, and these add nothing to that.
if get_option('b_sanitize') == 'none'
  host_kernel_runs += {
    'language, Clang 19': ['language', 'clang++-19', 'clang++-19'],
    'debugger': ['debugger', '', 'gdb'],
  }
endif

foreach name, run : host_kernel_runs
  full_name = 'host kernels, ' + name
  if not find_program(run[2], required: false).found()
    skipped_tests += [[full_name, 'install ' + run[2], 'host_kernels']]
    continue
  endif
  test(
    full_name,
    host_kernels,
    args: run[0] + '/*',
    env: host_kernel_env + {'CXX': run[1]},
    depends: retarget_program,
    protocol: 'tap',
    suite: ['host_kernels', 'host'] + (full_name in slow_runs ? ['slow'] : []),
    timeout: 600,
  )
endforeach
