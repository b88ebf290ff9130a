hsa_self_test = executable(
  'hsa_self_test',
  'copy_tests.c',
  'fixture.c',
  'ipc_tests.c',
  'kernel_tests.c',
  'machine_tests.c',
  'main.c',
  'stream_tests.c',
  'virtual_memory_tests.c',
  include_directories: rig_control_include,
  dependencies: [cmocka_dep, scaled_add_dep, dl_dep],
)

foreach hip_rig : hip_rigs
  foreach links : ['all', 'none']
    test(
      '@0@ stand-in, links @1@'.format(hip_rig['name'], links),
      hsa_self_test,
      args: [hip_rig['major'].to_string(), links],
      env: hip_rig['env'] + {'GPUABI_RIG_GPUS': '3', 'GPUABI_RIG_LINKS': links},
      depends: hip_rig['depends'],
      suite: 'rigs',
      timeout: 180,
    )
  endforeach
endforeach
