// Lends parlane's threads to Eigen's Tensor module.
#pragma once

#include <functional>
#include <parlane/adapters/detail.hpp>
#include <parlane/settings.hpp>
#include <unsupported/Eigen/CXX11/ThreadPool>
#include <utility>

namespace parlane {
inline namespace v1 {
namespace eigen {

/// A pool for Eigen::ThreadPoolDevice that runs its closures on parlane's workers.
class thread_pool final : public Eigen::ThreadPoolInterface {
 public:
  /// Throws std::invalid_argument unless `threads` is from 1 to 4096, and std::bad_alloc.
  explicit thread_pool(int threads = get_num_threads())
      : threads_(threads), pool_(detail::make_closure_pool(threads)) {}
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;

  /// Returns when all closures have run, so none of them may call it.
  ~thread_pool() override { detail::destroy_closure_pool(pool_); }

  /// Queues `closure`. In a loop or a task of another closure, or if no thread can start, it
  /// returns only when `closure` and all that it schedules have run. Their exceptions go to the
  /// handler for unhandled ones. Throws std::bad_alloc.
  void Schedule(std::function<void()> closure) override {
    using function = std::function<void()>;
    detail::schedule_closure(*pool_,
                             {[](void* state) { (*static_cast<function*>(state))(); },
                              [](void* state) noexcept { delete static_cast<function*>(state); },
                              new function(std::move(closure))});
  }

  /// The number given to the constructor.
  [[nodiscard]] int NumThreads() const override { return threads_; }

  /// On a helper that is running a closure, a number below NumThreads() that no other has.
  /// Otherwise -1, also on a caller that runs its own closures.
  [[nodiscard]] int CurrentThreadId() const override { return detail::closure_seat(*pool_); }

 private:
  int threads_;
  detail::closure_pool* pool_;
};

}  // namespace eigen
}  // namespace v1
}  // namespace parlane
