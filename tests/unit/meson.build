unit_tests = executable('unit_tests',
  'cgroup_test.cpp', 'parse_test.cpp', 'partition_test.cpp', 'scaling_test.cpp',
  'launcher_test.cpp', 'main.cpp',
  dependencies: [instrumented_dep, gtest_dep],
  override_options: ['optimization=0'],
)
test('unit', unit_tests, suite: 'unit', timeout: 300)
