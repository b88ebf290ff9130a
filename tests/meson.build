# The tests share compiled kernels, and keep them out of the user's own cache.
add_test_setup(
  'isolated',
  is_default: true,
  env: {'GPUABI_CACHE_DIR': meson.current_build_dir() / 'kernel-cache'},
)

python_support = {'PYTHONPATH': meson.project_source_root() / 'tests/interface'}

# Tests that this build cannot run: [name, reason, suite]
skipped_tests = []

# Each seeded run takes the next seeds, and each sanitizer starts elsewhere, so that no two runs
# play the same rounds.
next_seed = {'none': 1, 'thread': 100001}.get(get_option('b_sanitize'), 200001)

# These are the slowest runs under each sanitizer, of code that it also sees in other runs. They are
# in the suite `slow` too, which CI runs only before a release. The plain build has none.
slow_runs = {
  'none': [],
  'thread': [
    'cuda, one GPU split',
    'cuda, one-way links',
    'host kernels, language',
    'host, manual',
    'resources on cuda',
  ],
}.get(get_option('b_sanitize'), [
  'cuda, one GPU split',
  'cuda, one-way links',
  'failing heap allocations on hip7.2',
  'failing heap allocations on host',
  'failing vendor calls on hip7.2',
  'hip7.2, no links',
  'host kernels, language',
])

# Meson lets all running tests end before one that must run alone, so those come last.
alone = {'is_parallel': false, 'priority': -1}
on_gpus = alone + {'suite': 'hardware'}

subdir('rigs')
subdir('contract')
subdir('scenarios')
subdir('host_kernels')
subdir('sweeps')
subdir('random')
subdir('check')
subdir('compilers')
subdir('cc')
if get_variable('has_cuda_toolkit', false)
  subdir('contract/order')
endif
subdir('compile')
subdir('language')
subdir('interface')
subdir('declarations')
subdir('cli')
subdir('fortran')
subdir('mpi')
subdir('trace')

foreach skipped : skipped_tests
  test(
    skipped[0],
    find_program('echo'),
    args: '1..0 # SKIP @0@: @1@'.format(skipped[0], skipped[1]),
    protocol: 'tap',
    suite: skipped[2],
  )
endforeach
