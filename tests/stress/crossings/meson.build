crossings_lib = static_library('crossings', 'children.cpp', 'generator.cpp', 'main.cpp', 'oracle.cpp',
                               'runner.cpp', sanitizer_defaults, include_directories: '../..',
                               dependencies: instrumented_dep)
foreach name, needs : backend_needs
  crossings = executable('crossings_' + name, backend_sources[name],
                         link_whole: crossings_lib, dependencies: [instrumented_dep, needs])
  test('crossings_' + name, crossings, args: '3', suite: ['stress', name], timeout: 300)
endforeach
