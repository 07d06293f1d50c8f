core_sources = files(
  'context/context.cpp',
  'executors/executors.cpp',
  'loops/board.cpp',
  'loops/board_lease.cpp',
  'loops/helper.cpp',
  'loops/job.cpp',
  'loops/lane.cpp',
  'loops/parallel_for.cpp',
  'loops/parallel_reduce.cpp',
  'loops/planner.cpp',
  'loops/stop.cpp',
  'platform/cgroup.cpp',
  'platform/clock.cpp',
  'platform/futex.cpp',
  'platform/process.cpp',
  'platform/thread.cpp',
  'pool/pool.cpp',
  'pool/reaper.cpp',
  'settings/aten_count.cpp',
  'settings/counts.cpp',
  'settings/environment.cpp',
  'settings/info.cpp',
  'settings/launcher.cpp',
  'settings/parse.cpp',
  'settings/workers.cpp',
  'tasks/scheduler.cpp',
  'tasks/task.cpp',
  'tasks/unhandled.cpp',
)
subdir('algorithms')
subdir('c_api')
subdir('concurrent')
subdir('streams')
subdir('trace')

core_include = include_directories('..')
core_needs = [headers_dep, cpp.find_library('dl', required: false)]

# Core needs exceptions, whatever the project that embeds it is built with.
core_args = cpp.get_supported_arguments('-fexceptions', '-frtti', '-fno-plt')
if on_windows and not static_only
  core_args += '-DPARLANE_API=__declspec(dllexport)'
endif

core_kwargs = {
  'cpp_args': core_args,
  'include_directories': core_include,
  'gnu_symbol_visibility': 'inlineshidden',
  'override_options': ['cpp_std=c++17'],
}

# Compiled once, and linked into the library of each backend.
core_lib = static_library('parlane_core', core_sources, dependencies: core_needs, pic: true,
                          kwargs: core_kwargs)
core_objects = core_lib.extract_all_objects(recursive: false)
