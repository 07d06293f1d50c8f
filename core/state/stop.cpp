#include <parlane/detail/reduction.hpp>
#include <parlane/stop.hpp>

#include "core/state/stop_scope.hpp"
#include "core/sync/tuning.hpp"

namespace parlane::core {

bool stop_scope::requested(const thread_state& self, platform::nanos pause) {
  for (stop_scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (scope->fired_.load()) return true;
    try {
      if (!(scope->opts_->stop && scope->opts_->stop()) &&
          !(scope->caller_ == &self && scope->poll(pause))) {
        continue;
      }
    } catch (...) {
      scope->fired_.store(true);
      throw;
    }
    scope->fired_.store(true);
    return true;
  }
  return false;
}

bool stop_scope::poll(platform::nanos pause) {
  if (!opts_->poll || polling_) return false;
  if (pause != 0) {
    const platform::nanos now = platform::now();
    if (now >= last_poll_ && now - last_poll_ < pause) return false;
    last_poll_ = now;
  }
  const scoped_value<bool> polling(polling_, true);
  return opts_->poll();
}

bool stop_scope::has_fired() const noexcept {
  return fired_.load() || (outer_ != nullptr && outer_->has_fired());
}

bool stop_scope::is_polled_by(const thread_state& self) const noexcept {
  return (caller_ == &self && opts_->poll) || (outer_ != nullptr && outer_->is_polled_by(self));
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

const char* cancelled::what() const noexcept {
  return "parlane: the loop was stopped before all its work was done";
}

namespace detail {

struct stop_state {
  std::atomic<bool> requested{false};
  std::atomic<std::size_t> owners{1};
};

stop_state* make_stop_state() { return new stop_state; }

void retain(stop_state* state) noexcept {
  if (state != nullptr) state->owners.fetch_add(1);
}

void release(stop_state* state) noexcept {
  if (state != nullptr && state->owners.fetch_sub(1) == 1) delete state;
}

void request_stop(stop_state* state) noexcept { state->requested.store(true); }

bool stop_requested(const stop_state* state) noexcept {
  return state != nullptr && state->requested.load();
}

void check_stop() {
  const core::thread_state& self = core::this_thread();
  core::stop_scope* scope = self.where.stop;
  if (scope != nullptr && scope->requested(self, core::tuning::stoppable_chunk)) throw cancelled();
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
