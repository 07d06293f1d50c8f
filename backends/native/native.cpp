// Lends the workers of a pool of parlane's own.
#include <parlane/config.h>

#include "backends/backend.hpp"
#include "core/platform/per_process.hpp"
#include "core/platform/thread.hpp"
#include "core/state/settings.hpp"
#include "core/threads/pool.hpp"

namespace parlane::backend {

const char* const name = "native";

description describe() noexcept {
  return {"parlane " PARLANE_VERSION, platform::usable_cpus(), nullptr};
}

core::loan borrow(int count) noexcept {
  static core::per_process<core::pool> workers;
  core::pool* pool = workers.get(worker_kind::loop);
  return {pool, pool != nullptr ? count : 1, core::current_placement() != placement::none};
}

}  // namespace parlane::backend
