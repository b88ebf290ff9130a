faults = []
foreach name : ['bench_fault', 'late_fault', 'lazy_copies']
  faults += shared_module(
    name,
    name + '.c',
    c_args: '-D_GNU_SOURCE',
    include_directories: [public_include, rig_control_include],
    dependencies: dl_dep,
  )
endforeach
faults += shared_module(
  'idle_driver',
  'idle_driver.c',
  # It names no function of the simulated driver, so the linker would drop that.
  link_args: ['-Wl,--no-as-needed', sim_cuda.full_path()],
  link_with: sim_cuda,
)

cli_test_environment = {
  'PYTHONDONTWRITEBYTECODE': '1',
  'TEST_BUILD_DIR': meson.project_build_root(),
  'TEST_NVRTC': nvrtc,
  'TEST_SIMULATED_DRIVER': sim_cuda.full_path(),
  'TEST_STATIC_CXX_RUNTIME': get_option('static_cxx_runtime').to_string(),
}

foreach name : ['bench', 'formats', 'info', 'install', 'peers', 'scripts', 'simulated', 'usage']
  test(
    'cli-' + name,
    python,
    args: files('test_@0@.py'.format(name)),
    depends: [gpuabi_command, gpuabi_bench, peer_copy_example, faults, sim_cuda],
    env: cli_test_environment,
    # Two installations at once would write the same log.
    kwargs: name == 'install' ? alone : {},
    protocol: 'tap',
    suite: 'cli',
    timeout: 180,
  )
endforeach

foreach hip : hip_rigs
  if hip['variant'] != ''
    continue
  endif
  test(
    'cli-bench-' + hip['name'],
    python,
    args: files('test_bench_hip.py'),
    depends: [gpuabi_command, hip['depends']],
    env: cli_test_environment + hip['env'],
    protocol: 'tap',
    suite: 'cli',
    timeout: 180,
  )
endforeach

foreach name : ['port', 'port_projects']
  test(
    'cli-' + name.replace('_', '-'),
    python,
    args: files('test_@0@.py'.format(name)),
    depends: gpuabi_command,
    env: cli_test_environment + {
      'TEST_CC': ' '.join(cc.cmd_array()),
      'TEST_CXX': ' '.join(cxx.cmd_array()),
    },
    protocol: 'tap',
    suite: 'cli',
    timeout: 180,
  )
endforeach
