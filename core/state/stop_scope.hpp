#pragma once

#include <atomic>
#include <parlane/options.hpp>

#include "core/state/thread_state.hpp"

namespace parlane::core {

/// The stop token and poll of one loop, chained to those of the loops around it.
class stop_scope {
 public:
  stop_scope(const thread_state& caller, const detail::loop_options* opts) noexcept
      : opts_(opts), outer_(caller.where.stop), caller_(&caller) {}

  /// What the loop and those nested in it must check; null if nothing can stop them.
  [[nodiscard]] stop_scope* innermost() noexcept {
    return opts_ != nullptr && (opts_->stop || opts_->poll) ? this : outer_;
  }

  /// Checks every token, and calls the polls that belong to `self` unless it called them within
  /// the last `pause`. Throws what they throw.
  bool requested(const thread_state& self, platform::nanos pause = 0);

  /// Whether requested() has returned true, or would for a nested loop that saw it first.
  [[nodiscard]] bool has_fired() const noexcept;

  [[nodiscard]] bool is_polled_by(const thread_state& self) const noexcept;

 private:
  bool poll(platform::nanos pause);

  const detail::loop_options* opts_;
  stop_scope* outer_;
  const thread_state* caller_;
  std::atomic<bool> fired_{false};
  // Only the caller touches these. A poll may itself run loops, which must not call it again.
  bool polling_ = false;
  platform::nanos last_poll_ = 0;
};

}  // namespace parlane::core
