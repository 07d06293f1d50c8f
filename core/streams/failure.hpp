#pragma once

#include <cstdint>
#include <utility>

#include "core/platform/process.hpp"
#include "core/tasks/task.hpp"

namespace parlane::core {

/// Why a stream skips its tasks, shared by the streams and events that it has spread to. The task
/// that threw is kept to hold the exception, so failing needs no allocation. If nobody has seen the
/// exception when the last copy ends, it goes to the handler.
class failure {
 public:
  failure() noexcept = default;
  /// Takes over a listed task that has an error.
  explicit failure(task& thrown) noexcept : thrown_(&thrown) { thrown.state.store(one_copy); }
  /// For work from before a fork.
  static failure inherited() noexcept {
    failure made;
    made.inherited_ = true;
    return made;
  }

  failure(const failure& other) noexcept : thrown_(other.thrown_), inherited_(other.inherited_) {
    if (thrown_ != nullptr) thrown_->state.fetch_add(one_copy);
  }
  failure(failure&& other) noexcept { swap(other); }
  failure& operator=(failure other) noexcept {
    swap(other);
    return *this;
  }

  ~failure() {
    if (thrown_ == nullptr) return;
    const std::uint32_t left = thrown_->state.fetch_sub(one_copy) - one_copy;
    if (left >= one_copy) return;
    if (left != seen && thrown_->born == platform::generation()) report_unhandled(thrown_->error);
    free_listed_task(*thrown_);
  }

  explicit operator bool() const noexcept { return thrown_ != nullptr || inherited_; }

  void rethrow_if_any() const {
    if (inherited_) refuse_inherited();
    if (thrown_ == nullptr) return;
    thrown_->state.fetch_or(seen);
    std::rethrow_exception(thrown_->error);
  }

 private:
  // What the task's state holds from now on.
  static constexpr std::uint32_t seen = 1;
  static constexpr std::uint32_t one_copy = 2;

  void swap(failure& other) noexcept {
    std::swap(thrown_, other.thrown_);
    std::swap(inherited_, other.inherited_);
  }

  task* thrown_ = nullptr;
  bool inherited_ = false;
};

}  // namespace parlane::core
