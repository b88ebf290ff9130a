# The interface as users meet it: the header, the binary, the manual and the installed tree.
interface_env = {
  'GPUABI_BACKENDS': 'host',
  'GPUABI_HOST_DEVICES': '2',
  'PYTHONPATH': meson.project_source_root() / 'tools',
}

foreach source : ['client.c', 'overloads.cpp']
  name = 'interface-' + source.split('.')[0]
  program = executable(name, source, dependencies: gpuabi_dep)
  test(name, program, env: interface_env, suite: 'interface')
endforeach

# A program must bring the runtime of any sanitizer that the library was built with.
client_compiler = cc.cmd_array()
if get_option('b_sanitize') != 'none'
  client_compiler += '-fsanitize=' + get_option('b_sanitize')
endif

lock_order = executable(
  'lock-order',
  'lock_order.cpp',
  files('../../src/common/base/mutex.cpp'),
  cpp_args: '-DGPUABI_CHECK_LOCK_ORDER',
  include_directories: internal_include,
  dependencies: threads_dep,
)

interface_scripts = {
  'abi': {},
  'binary': {
    'args': [
      gpuabi_lib,
      get_option('static_cxx_runtime') ? 'static' : 'shared',
      has_only_line_tables and get_option('b_sanitize') == 'none' ? 'default' : 'other',
    ],
  },
  'cases': {},
  'generator': {},
  'header': {},
  'install': {
    'args': [find_program('meson').full_path(), meson.global_build_root(), client_compiler],
    'depends': [gpuabi_cc_needs, gpuabi_command, function_pages],
  },
  'layers': {},
  'locks': {'args': [lock_order]},
  'manual': {'args': [function_pages]},
  'ported': {},
  'vendors': {},
}

foreach name, details : interface_scripts
  test(
    'interface-' + name,
    python,
    args: ['-B', files(f'test_@name@.py'), details.get('args', [])],
    depends: details.get('depends', []),
    env: interface_env,
    protocol: 'tap',
    suite: 'interface',
    timeout: 300,
  )
endforeach
