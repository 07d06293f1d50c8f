core_sources = files(
  'platform/cgroup.cpp',
  'platform/clock.cpp',
  'platform/files.cpp',
  'platform/futex.cpp',
  'platform/process.cpp',
  'platform/thread.cpp',
  'platform/topology.cpp',
  'state/aten_count.cpp',
  'state/context.cpp',
  'state/counts.cpp',
  'state/environment.cpp',
  'state/launcher.cpp',
  'state/observers.cpp',
  'state/parse.cpp',
  'state/stop.cpp',
  'state/unhandled.cpp',
  'state/workers.cpp',
  'threads/executors.cpp',
  'threads/host.cpp',
  'threads/pool.cpp',
  'threads/reaper.cpp',
  'threads/start_hook.cpp',
  'scheduler/region.cpp',
  'scheduler/region_cache.cpp',
  'scheduler/thief.cpp',
  'loops/call.cpp',
  'loops/caller.cpp',
  'loops/loop.cpp',
  'loops/loop_helper.cpp',
  'loops/loop_region.cpp',
  'loops/parallel_for.cpp',
  'loops/parallel_invoke.cpp',
  'loops/parallel_reduce.cpp',
  'loops/planner.cpp',
  'loops/range.cpp',
  'loops/scope_region.cpp',
  'loops/scope_state.cpp',
  'loops/task_scope.cpp',
  'loops/task_set.cpp',
  'tasks/dispatcher.cpp',
  'tasks/exit.cpp',
  'tasks/future.cpp',
  'tasks/graph.cpp',
  'tasks/group.cpp',
  'tasks/stream.cpp',
  'tasks/task.cpp',
  'tasks/task_group.cpp',
  'tasks/task_helper.cpp',
  'tasks/task_region.cpp',
  'teams/concurrent.cpp',
  'teams/spares.cpp',
  'algorithms/lane_table.cpp',
  'algorithms/scan.cpp',
  'algorithms/sort.cpp',
  'algorithms/tiles.cpp',
  'algorithms/tune_grain.cpp',
  'adapters/closure_pool.cpp',
  'adapters/every_job.cpp',
  'adapters/in_turn.cpp',
  'c_api/executors.cpp',
  'c_api/loops.cpp',
  'c_api/options.cpp',
  'c_api/reductions.cpp',
  'c_api/settings.cpp',
  'c_api/status.cpp',
  'c_api/tasks.cpp',
  'diagnostics/info.cpp',
  'diagnostics/json.cpp',
  'diagnostics/trace.cpp',
)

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
