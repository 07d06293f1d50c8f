# Hosts that have to be programs of their own. The other files here are in conformance_lib.
plugin_lib = static_library('plugin', 'plugin.cpp', dependencies: headers_dep, pic: true,
                            override_options: unoptimised)
plugin_host = executable('plugin_host', 'plugin_host.cpp', sanitizer_defaults,
                         dependencies: [dl_dep, threads_dep], override_options: unoptimised)
exit_host_lib = static_library('exit_host', 'exit_host.cpp', sanitizer_defaults,
                               dependencies: support_headers_dep, override_options: unoptimised)
plugin_exports = meson.current_source_dir() / 'plugin.map'

# ThreadSanitizer cannot see the synchronisation inside the OpenMP and oneTBB runtimes.
with_runtimes = 'openmp' in backend_needs and 'tbb' in backend_needs and not with_thread_sanitizer
if with_runtimes
  runtimes = [backend_needs['openmp'], backend_needs['tbb'], support_headers_dep]
  runtimes_lib = static_library('runtimes', 'runtimes.cpp', 'openmp_host.cpp', 'tbb_host.cpp',
                                dependencies: runtimes, override_options: unoptimised)
  large_thread_data_lib = static_library('large_thread_data', 'large_thread_data.cpp',
                                         dependencies: runtimes, override_options: unoptimised)
endif

if (get_option('b_sanitize') == 'none' and cpp.get_define('__GLIBC__', prefix: '#include <cstdio>') != ''
    and cpp.links('int main() {}', args: '-static', dependencies: core_needs, name: 'a static program'))
  test('fully_static',
       executable('fully_static', 'fully_static.cpp', dependencies: core_needs, link_args: '-static',
                  objects: backend_libs['native'].extract_all_objects(recursive: true),
                  override_options: unoptimised),
       suite: ['conformance', 'native'], timeout: 120)
endif

foreach name, backend_dep : backend_deps
  in_suites = {'suite': ['conformance', name], 'timeout': 120}

  if with_runtimes
    foreach host, lib : {'runtimes_': runtimes_lib, 'large_thread_data_': large_thread_data_lib}
      test(host + name,
           executable(host + name, link_whole: [lib, support_lib],
                      dependencies: [runtimes, backend_dep, dl_dep]),
           kwargs: in_suites)
    endforeach
  endif

  endings = ['return', 'exit_in_body']
  # oneTBB's own static destructor crashes if one of its workers calls exit().
  if not (name == 'tbb' and get_option('single_pool'))
    endings += 'exit_in_task'
  endif

  # The threads of libomp, and ThreadSanitizer's own, keep a process alive.
  if not with_thread_sanitizer and not (name == 'openmp' and cpp.get_id() == 'clang')
    endings += 'end_main_thread'
  endif

  library_objects = backend_libs[name].extract_all_objects(recursive: true)
  foreach linking, with_parlane : {
    'shared': {'dependencies': backend_dep},
    'static': {'dependencies': [core_needs, backend_needs[name]], 'objects': library_objects},
  }
    variant = '@0@_@1@'.format(name, linking)

    exit_host = executable('exit_host_' + variant, link_whole: exit_host_lib, kwargs: with_parlane)
    foreach ending : endings
      test('@0@_@1@'.format(ending, variant), exit_host, args: ending, kwargs: in_suites)
    endforeach

    plugins = []
    foreach copy : ['first', 'second']
      plugins += shared_module('@0@_@1@'.format(copy, variant), link_whole: plugin_lib,
                               link_args: '-Wl,--version-script=' + plugin_exports,
                               link_depends: plugin_exports, kwargs: with_parlane)
    endforeach
    # In a static build the "shared" plugins have a copy each too.
    copies = static_only ? 'static' : linking
    foreach scenario : ['look_around', 'reload', 'outlive', 'nest']
      test('plugin_@0@_@1@'.format(scenario, variant), plugin_host,
           args: [scenario, copies, plugins], kwargs: in_suites)
    endforeach
  endforeach
endforeach
