if host_machine.system() != 'linux'
  message('Not building the benchmarks, which need Linux')
  subdir_done()
endif

dl_dep = cpp.find_library('dl', required: false)

# A loop's speed depends on where it lies in a cache line, and FMA contraction would make a vector
# loop and its scalar tail round differently.
bench_kernels = static_library('kernels', 'workloads/kernels.cpp',
  cpp_args: cpp.get_supported_arguments(
    '-falign-functions=64', '-falign-loops=64', '-ffp-contract=off'),
  override_options: ['b_lto=false'])

bench_rows = static_library('rows',
  'harness/machine.cpp', 'harness/main.cpp', 'harness/measure.cpp',
  'workloads/loops.cpp', 'workloads/numeric.cpp', 'workloads/row.cpp',
  'workloads/simple_loops.cpp', 'workloads/sweeps.cpp', 'workloads/tasks.cpp',
  dependencies: [benchmark_dep, threads_dep, dl_dep],
  link_with: bench_kernels)

bench_counter = shared_module('count_allocations', 'harness/count_allocations.cpp',
  override_options: ['b_sanitize=none'])

# Each program is bench-NAME. driver/runtimes.py lists the runtimes that they provide.
bench_programs = [executable('bench-serial', 'peers/serial.cpp', link_with: bench_rows)]

bench_parlane = static_library('parlane_runtime', 'parlane_runtime.cpp', dependencies: headers_dep)
foreach name, backend : backend_deps
  bench_programs += executable('bench-' + name, link_whole: bench_parlane, link_with: bench_rows,
                               dependencies: backend)
endforeach

if 'openmp' in backend_needs
  bench_openmp = static_library('openmp_runtime', 'peers/openmp.cpp',
    dependencies: backend_needs['openmp'].partial_dependency(compile_args: true, includes: true))
  with_gcc = cpp.get_id() == 'gcc'
  openmp_libraries = {with_gcc ? 'libgomp' : 'libomp': backend_needs['openmp']}
  # libomp also has the entry points that GCC's code calls.
  foreach name : with_gcc ? ['omp', 'omp5'] : []
    libomp = cpp.find_library(name, required: false)
    if libomp.found()
      openmp_libraries += {'libomp': libomp}
      break
    endif
  endforeach
  foreach name, openmp : openmp_libraries
    bench_programs += executable('bench-' + name, link_whole: bench_openmp, link_with: bench_rows,
                                 dependencies: openmp)
  endforeach
endif

if 'tbb' in backend_needs
  bench_programs += executable('bench-onetbb', 'peers/tbb.cpp', link_with: bench_rows,
                               dependencies: backend_needs['tbb'])
endif

pthreadpool_dep = cpp.find_library('pthreadpool', has_headers: 'pthreadpool.h', required: false)
if pthreadpool_dep.found()
  bench_programs += executable('bench-pthreadpool', 'peers/pthreadpool.cpp', link_with: bench_rows,
                               dependencies: pthreadpool_dep)
endif

libtorch = get_option('libtorch')
if libtorch != ''
  torch_needs = [backend_needs.get('openmp', [])]
  foreach name : ['torch_cpu', 'c10']
    torch_needs += cpp.find_library(name, dirs: libtorch / 'lib')
  endforeach
  # A libtorch may bring a newer libstdc++ and its own OpenMP runtime. The program finds them
  # through its run path, which the linker does not follow.
  bench_programs += executable('bench-aten', 'peers/aten.cpp',
    link_with: bench_rows,
    dependencies: torch_needs,
    cpp_args: ['-isystem' + libtorch / 'include',
               '-isystem' + libtorch / 'include/torch/csrc/api/include'],
    link_args: '-Wl,--allow-shlib-undefined',
    build_rpath: libtorch / 'lib',
    override_options: ['cpp_std=c++20'])
endif

if build_tests
  subdir('tests')
endif
