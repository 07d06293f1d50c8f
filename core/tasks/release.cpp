// release_threads(): back to how things were before the first use, but for what calls have set.
#include <parlane/settings.hpp>

#include "backends/backend.hpp"
#include "core/scheduler/region_cache.hpp"
#include "core/sync/scratch.hpp"
#include "core/tasks/dispatcher.hpp"

void parlane::release_threads() {
  core::release_idle_threads();
  core::region_cache::clear_all();
  core::scratch::clear_cache();
  core::forget_defaults();
  if (core::dispatcher* tasks = core::dispatcher::find()) tasks->forget_count();
}
