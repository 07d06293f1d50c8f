#include <parlane/stop.hpp>

#include "core/platform/cpu.hpp"
#include "core/state/stop_scope.hpp"
#include "core/state/unwinding.hpp"
#include "core/sync/steps.hpp"
#include "core/sync/tuning.hpp"

namespace parlane::core {
namespace {

/// Counts calls of stop_scope::cancel(). While it stands still, no chain need be walked for them.
alignas(platform::cache_line) std::atomic<std::uint64_t> cancellations{0};

}  // namespace

void stop_scope::cancel() noexcept {
  fired_.store(true);
  on_step();
  cancellations.fetch_add(1);
}

bool stop_scope::is_any_cancelled() noexcept {
  const std::uint64_t now = cancellations.load();
  stop_scope* clear = this;
  for (; clear != nullptr && clear->clear_at_.load() != now; clear = clear->outer_) {
    if (clear->fired_.load()) return true;
  }
  // Relaxed: it is true of `now` whenever it is seen.
  for (stop_scope* each = this; each != clear; each = each->outer_) {
    each->clear_at_.store(now, std::memory_order_relaxed);
  }
  return false;
}

bool stop_scope::requested(const thread_state& self, platform::nanos pause) {
  return is_any_cancelled() || ask(&self, pause);
}

bool stop_scope::is_requested_quietly() noexcept {
  try {
    return is_any_cancelled() || ask(nullptr, 0);
  } catch (...) {
    caught();
    return true;
  }
}

bool stop_scope::ask(const thread_state* self, platform::nanos pause) {
  stop_scope* scope = opts_ != nullptr ? this : next_asked_;
  for (; scope != nullptr; scope = scope->next_asked_) {
    if (scope->fired_.load()) return true;
    try {
      if (!(scope->opts_->stop && scope->opts_->stop()) &&
          !(scope->caller_ == self && scope->poll(pause))) {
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
  const body_scope body(this_thread());
  return opts_->poll();
}

bool stop_scope::has_fired() const noexcept {
  const stop_scope* each = this;
  while (each != nullptr && !each->fired_.load()) each = each->outer_;
  return each != nullptr;
}

bool stop_scope::is_polled_by(const thread_state& self) const noexcept {
  const stop_scope* each = opts_ != nullptr ? this : next_asked_;
  while (each != nullptr && !(each->caller_ == &self && each->opts_->poll))
    each = each->next_asked_;
  return each != nullptr;
}

bool stop_scope::encloses(const stop_scope* inner) const noexcept {
  while (inner != nullptr && inner != this) inner = inner->outer_;
  return inner == this;
}

bool stop_scope::tell_outer(bool has_skipped) noexcept {
  const bool is_incomplete = has_skipped || has_lost_work();
  if (is_incomplete && outer_ != nullptr && outer_->has_fired()) outer_->has_lost_work_.store(true);
  return is_incomplete;
}

bool stop_scope::reset(bool has_skipped) noexcept {
  const bool is_incomplete = tell_outer(has_skipped);
  has_lost_work_.store(false);
  fired_.store(false);
  return is_incomplete;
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

void* exchange_stop(void* link) noexcept {
  return std::exchange(core::this_thread().where.stop, static_cast<core::stop_scope*>(link));
}

void check_stop() {
  const core::thread_state& self = core::this_thread();
  core::stop_scope* scope = self.where.inherited_stop();
  if (scope != nullptr && scope->requested(self, core::tuning::stoppable_chunk)) throw cancelled();
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
