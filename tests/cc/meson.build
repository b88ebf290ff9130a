if not can_run_gpuabi_cc
  skipped_tests += [['cc', 'it needs a native build, and one of Clang 19 to 22', 'cc']]
  subdir_done()
endif

cc_test = {
  'depends': gpuabi_cc_needs,
  'env': python_support + {
    'PYTHONDONTWRITEBYTECODE': '1',
    'TEST_BUILD_DIR': meson.project_build_root(),
    'TEST_GPUABI_CC': gpuabi_cc.full_path(),
    'TEST_GPUABI_CC_FLAGS': '\n'.join(gpuabi_cc_flags),
  },
  'protocol': 'tap',
  'suite': 'cc',
  'timeout': 300,
}
foreach name : ['options', 'programs', 'refusals']
  test('cc-' + name, python, args: files('test_@0@.py'.format(name)), kwargs: cc_test)
endforeach
# Two installations at once would write the same log.
test(
  'cc-recipes',
  python,
  args: files('test_recipes.py'),
  kwargs: cc_test + alone + {'depends': gpuabi_cc_needs + [gpuabi_command, function_pages]},
)
if clangs.length() > 1
  test('cc-oldest-clang', python, args: [files('test_programs.py'), clangs[-1]], kwargs: cc_test)
endif

subdir('runtime')
