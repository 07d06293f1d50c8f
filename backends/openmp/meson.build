needs = dependency('openmp', required: false)
install_hint = 'an OpenMP runtime (Debian and Ubuntu: libgomp1 with g++, libomp-dev with Clang)'

# Meson 1.0 does not know the OpenMP versions of recent Clang.
if not needs.found() and cpp.links('#include <omp.h>\nint main() { return omp_get_num_procs(); }',
                                   args: '-fopenmp', name: 'OpenMP through -fopenmp')
  needs = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
endif

if needs.found()
  built = library('parlane', 'openmp.cpp', dependencies: [core_needs, needs],
                  install: name == selected_backend, kwargs: backend_library_kwargs)
endif
