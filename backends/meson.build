# A backend's folder sets `needs` (its dependencies), `install_hint` and, if it can, `built`.
# Each library is built in its own folder, so that all of them can be called libparlane.
backend_libs = {}
backend_deps = {}
backend_needs = {}

exports = meson.current_source_dir() / 'exports.map'
# Workers outlive dlclose(), so the library must stay mapped.
library_link_args = on_windows ? [] : cpp.get_supported_link_arguments(
  '-Wl,--version-script=' + exports, '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions')

backend_library_kwargs = {
  'objects': core_objects,
  'version': meson.project_version(),
  'soversion': '0',
  'link_args': library_link_args,
  'link_depends': exports,
} + core_kwargs

foreach name : ['native', 'openmp', 'tbb']
  if name == selected_backend or build_tests or build_benchmarks
    subdir(name)
    if is_variable('built')
      backend_libs += {name: built}
      backend_deps += {name: declare_dependency(link_with: built, dependencies: headers_dep)}
      backend_needs += {name: needs}
      unset_variable('built')
    elif name == selected_backend
      error('the @0@ backend needs @1@'.format(name, install_hint))
    else
      message('Not building the @0@ backend, which needs @1@'.format(name, install_hint))
    endif
  endif
endforeach
