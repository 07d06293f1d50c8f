# The program forks, and its child's exit handler starts threads, which sanitizers do not support.
if on_linux and not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  traced_lib = static_library('traced', 'traced.cpp', dependencies: headers_dep)
  foreach name, backend : backend_deps
    test('trace_' + name, find_program('python3'), suite: ['trace', name], timeout: 300,
         args: [files('test_trace.py'),
                executable('traced_' + name, link_whole: traced_lib, dependencies: backend)])
  endforeach
endif
