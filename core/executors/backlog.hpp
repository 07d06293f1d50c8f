#pragma once

#include <mutex>

#include "core/executors/shared.hpp"
#include "core/pool/errand_queue.hpp"

namespace parlane::core {

/// Holds the tasks that a host tried to run inside submit, as Eigen's pool does when its queue is
/// full. Each task that the host did queue drains it afterwards. It is apart from the executor, so
/// that tasks do not keep the host's callable alive, and an errand only so that the `next` of a
/// submitted task can point to it.
class backlog : public errand, public counted {
 public:
  /// Counts the tasks that the host has been given and has not yet started, refused or sent back.
  void add_pending(long change) noexcept {
    const std::lock_guard<std::mutex> lock(mutex_);
    pending_ += change;
  }

  void push(errand& item) noexcept { held_.push(item); }

  /// Null if there is none.
  errand* pop() noexcept {
    const std::lock_guard<std::mutex> lock(mutex_);
    return held_.pop();
  }

  /// The same, but null also while a pending task will come for it.
  errand* pop_stranded() noexcept {
    const std::lock_guard<std::mutex> lock(mutex_);
    return pending_ == 0 ? held_.pop() : nullptr;
  }

 private:
  std::mutex mutex_;
  long pending_ = 0;
  errand_queue held_;
};

}  // namespace parlane::core
