#pragma once

#include <atomic>
#include <parlane/options.hpp>
#include <parlane/stop.hpp>

#include "core/state/thread_state.hpp"

namespace parlane::core {

/// A link in the chain of what can stop a thread's work: the stop token and poll of a loop, which
/// have to be asked, or a task_scope, which is told. A check takes no longer for more of the
/// latter.
class stop_scope {
 public:
  /// `opts` is null for a task_scope.
  stop_scope(const thread_state& caller, const detail::loop_options* opts) noexcept
      : opts_(opts), outer_(caller.where.inherited_stop()), caller_(&caller) {
    if (outer_ != nullptr) next_asked_ = outer_->opts_ != nullptr ? outer_ : outer_->next_asked_;
  }

  /// What the loop and those nested in it must check; null if nothing can stop them.
  [[nodiscard]] stop_scope* innermost() noexcept {
    return opts_ != nullptr && (opts_->stop || opts_->poll) ? this : outer_;
  }

  [[nodiscard]] const stop_scope* outer() const noexcept { return outer_; }

  /// Checks every link, and calls the polls that belong to `self` unless it called them within
  /// the last `pause`. Throws what they throw.
  bool requested(const thread_state& self, platform::nanos pause = 0);
  /// The same without the polls. A token that throws counts as a stop.
  bool is_requested_quietly() noexcept;

  /// Whether requested() has returned true, or would for a nested loop that saw it first.
  [[nodiscard]] bool has_fired() const noexcept;
  [[nodiscard]] bool is_polled_by(const thread_state& self) const noexcept;
  /// Whether `inner`, which may be null, is this link or one inside it.
  [[nodiscard]] bool encloses(const stop_scope* inner) const noexcept;

  /// A task_scope inside it has skipped tasks for a stop, which its wait() does not throw for.
  [[nodiscard]] bool has_lost_work() const noexcept {
    return has_lost_work_.load(std::memory_order_relaxed);  // Published by the end of the body.
  }
  /// At the end of a loop: throws parlane::cancelled if so.
  void conclude() const {
    if (has_lost_work()) throw cancelled();
  }

  // For a task_scope.

  void cancel() noexcept;
  [[nodiscard]] bool is_cancelled() const noexcept { return fired_.load(); }
  /// With no task left: returns whether work was lost. The link outside learns of that if it was
  /// stopped too.
  bool tell_outer(bool has_skipped) noexcept;
  /// The same, and forgets the stop.
  bool reset(bool has_skipped) noexcept;
  /// With no task left: makes it the only link.
  void leave_chain() noexcept { outer_ = next_asked_ = nullptr; }

 private:
  bool is_any_cancelled() noexcept;
  bool ask(const thread_state* self, platform::nanos pause);
  bool poll(platform::nanos pause);

  const detail::loop_options* opts_;
  stop_scope* outer_;
  /// The nearest link outside it that is a loop's.
  stop_scope* next_asked_ = nullptr;
  const thread_state* caller_;
  /// The process's number of cancellations when no link from here outwards had fired.
  std::atomic<std::uint64_t> clear_at_{0};
  std::atomic<bool> fired_{false};
  std::atomic<bool> has_lost_work_{false};
  // Only the caller touches these. A poll may itself run loops, which must not call it again.
  bool polling_ = false;
  platform::nanos last_poll_ = 0;
};

}  // namespace parlane::core
