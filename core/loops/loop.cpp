#include "core/loops/loop.hpp"

#include <parlane/stop.hpp>

#include "core/state/stop_scope.hpp"

namespace parlane::core {

bool loop::should_stop(thread_state& self) noexcept {
  try {
    return with.stop != nullptr && with.stop->requested(self);
  } catch (...) {
    fail(std::current_exception());
    return true;
  }
}

void loop::run_chunk(thread_state& self, span units, pacer& pace) noexcept {
  if (halted.load(std::memory_order_relaxed)) return skip();
  if (with.stop != nullptr) {
    if (should_stop(self)) return skip();
    pace.checked();
  }
  if (with.fixed) self.where.lanes.lane = static_cast<int>(units.first);
  try {
    what.run(what.body, what.bound(units.first), what.bound(units.last));
  } catch (const cancelled&) {
    // A nested loop's answer to this loop's stop must not hide a real error from another lane.
    if (with.stop != nullptr && with.stop->has_fired()) {
      skip();
    } else {
      fail(std::current_exception());
    }
  } catch (...) {
    fail(std::current_exception());
  }
  pace.finished(units.size());
}

void loop::fail(std::exception_ptr thrown) noexcept {
  if (!has_error.exchange(true)) error = std::move(thrown);
  halted.store(true);
}

void loop::skip() noexcept {
  // Relaxed: the caller reads them after the lane has reported.
  if (skipped.load(std::memory_order_relaxed)) return;
  skipped.store(true, std::memory_order_relaxed);
  halted.store(true, std::memory_order_relaxed);
}

void loop::throw_outcome() {
  halted.store(false);
  const bool work_is_missing = skipped.exchange(false);
  if (has_error.exchange(false)) std::rethrow_exception(std::exchange(error, nullptr));
  if (work_is_missing) throw cancelled();
}

}  // namespace parlane::core
