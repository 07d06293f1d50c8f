# The programs that the manual shows. Each is run as a test, on every backend.
example_names = [
  'teams',
  'api',
  'borrowing',
  'first',
  'many_streams',
  'streams',
  'observing',
  'profiling',
  'algorithms',
  'recursion',
  'migrating',
  'tuning',
]

foreach example : example_names
  example_lib = static_library('example_' + example, example + '.cpp', dependencies: headers_dep)
  foreach name, backend : backend_deps
    program = executable(example + '_' + name, link_whole: example_lib, dependencies: backend)
    test('example_' + example + '_' + name, program, suite: ['examples', name], timeout: 120)
  endforeach
endforeach
