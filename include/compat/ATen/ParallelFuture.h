#pragma once

#include <ATen/Parallel.h>

#include <functional>
#include <memory>
#include <mutex>
#include <parlane/future.hpp>
#include <shared_mutex>
#include <utility>

namespace c10 {

/// Only so that the result of at::intraop_launch_future() has its usual name.
template <class T>
using intrusive_ptr = std::shared_ptr<T>;

namespace ivalue {
inline namespace parlane_aten {

/// The end of an intra-op task. Any number of threads may use it at once.
class Future {
 public:
  /// A future that is not valid stands for a task that has run.
  explicit Future(parlane::future<void> task) noexcept : task_(std::move(task)) {}

  /// Returns once the task has finished, and runs it here if it has not started. The first call to
  /// find it finished rethrows its exception.
  void wait() {
    {
      const std::shared_lock<std::shared_mutex> reading(mutex_);
      if (task_.valid()) task_.wait();
    }
    const std::lock_guard<std::shared_mutex> consuming(mutex_);
    if (task_.valid()) task_.get();
  }

  /// The same as wait().
  void waitAndThrow() { wait(); }

  /// Whether the task has finished.
  [[nodiscard]] bool completed() const {
    const std::shared_lock<std::shared_mutex> reading(mutex_);
    return !task_.valid() || task_.ready();
  }

 private:
  /// Held alone only once the task has finished, so that completed() never waits for the task.
  mutable std::shared_mutex mutex_;
  parlane::future<void> task_;
};

}  // namespace parlane_aten
}  // namespace ivalue
}  // namespace c10

namespace at {

using c10::intrusive_ptr;
namespace ivalue = c10::ivalue;

inline namespace PARLANE_DETAIL_ATEN {

/// As intraop_launch(), with a future. A task that is not run inline goes to the inter-op pool.
inline intrusive_ptr<ivalue::Future> intraop_launch_future(const std::function<void()>& task) {
  parlane::future<void> queued;
  if (detail::runs_intraop_inline()) {
    task();
  } else {
    queued =
        detail::queue_intraop(task, [](auto nested) { return parlane::launch(std::move(nested)); });
  }
  return std::make_shared<ivalue::Future>(std::move(queued));
}

}  // namespace PARLANE_DETAIL_ATEN
}  // namespace at
