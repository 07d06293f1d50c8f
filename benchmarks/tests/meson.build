# compare prefers the system's Python, which has the system's matplotlib.
bench_python = find_program('/usr/bin/python3', 'python3')
bench_broken = executable('bench-broken', 'broken_runtime.cpp', 'broken_algorithms.cpp',
  dependencies: bench_rows_dep)

test('compare', bench_python,
  args: ['-B', '-m', 'unittest', 'discover', '-s', 'tests', '-t', '.'],
  workdir: meson.current_source_dir() / '..',
  env: {'BENCH_BUILD_DIR': meson.global_build_root()},
  depends: [bench_programs, bench_counter, bench_broken],
  suite: 'benchmarks',
  timeout: 180)
