unit_tests = executable('unit_tests',
  'cgroup_test.cpp', 'parse_test.cpp', 'partition_test.cpp', 'scaling_test.cpp',
  'launcher_test.cpp',
  dependencies: [instrumented_dep, gtest_dep, dependency('gtest_main', include_type: 'system')],
  override_options: ['optimization=0'],
)
test('unit', unit_tests, protocol: 'gtest', suite: 'unit', timeout: 300)
