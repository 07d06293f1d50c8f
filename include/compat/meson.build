# The parlane-aten package: <ATen/Parallel.h> and its neighbours, over one backend.
aten_install_dir = get_option('includedir') / 'parlane-aten'
aten_config_template = files('Config.h.in')

# Kernels guard their writes with OpenMP's pragmas, so they get its flag on every backend.
if not openmp_dep.found()
  message('The compiler has no OpenMP, so parlane-aten runs its kernels on one thread')
endif

aten_deps = {}
foreach name, backend_dep : backend_deps
  # Meson generates a file only into the folder of its meson.build, so each backend has one.
  aten_config_kwargs = {
    'input': aten_config_template,
    'output': 'Config.h',
    'configuration': {
      'BACKEND_OPENMP': (name == 'openmp').to_int(),
      'BACKEND_NATIVE': (name == 'native').to_int(),
      'BACKEND_TBB': (name == 'tbb').to_int(),
      'SINGLE_POOL': get_option('single_pool').to_int(),
    },
    'install': install_sdk and name == selected_backend,
    'install_dir': aten_install_dir / 'ATen',
  }
  subdir(name / 'ATen')

  aten_deps += {name: declare_dependency(include_directories: ['.', name],
                                         dependencies: [backend_dep, openmp_dep])}
endforeach

aten_dep = aten_deps[selected_backend]
meson.override_dependency('parlane-aten', aten_dep)

foreach folder : install_sdk ? ['ATen', 'torch'] : []
  install_subdir(folder, install_dir: aten_install_dir)
endforeach
