// Where tasks are queued, how many are unfinished, and what becomes of them at exit.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/pool/pool.hpp"
#include "core/tasks/task.hpp"
#include "core/thread_state.hpp"

namespace parlane::core {

enum class route { interop_pool, loop_threads };

inline constexpr route launch_route =
    PARLANE_SINGLE_POOL ? route::loop_threads : route::interop_pool;

class scheduler {
 public:
  /// This process's. Throws std::bad_alloc.
  static scheduler& get();
  /// Null if this process has made no task.
  static scheduler* find() noexcept;

  /// Throws std::system_error if no thread could ever run a task sent by `way`.
  void require_thread(route way);

  /// Queues a task. Returns false if there is no thread for it and none can start.
  bool try_queue(task& item, route way) noexcept;
  /// Queues a task, which waits for a later thread if there is none.
  void queue(task& item, route way) noexcept;

  void note_started() noexcept { started_.fetch_add(1); }
  void note_finished() noexcept;
  void wait_until_all_finished() noexcept;
  /// For a waiter: tries again to start threads that could not be, and returns how long to sleep.
  platform::nanos before_sleep() noexcept;

  [[nodiscard]] bool exiting() const noexcept { return exiting_.load(); }
  /// Whether the process has begun to exit, and the calling code is not a task left over from
  /// before.
  [[nodiscard]] bool serves_exit() const noexcept {
    if (!exiting_.load()) return false;
    const task* running = this_thread().task;
    return running == nullptr || running->made_during_exit || running == exiting_task_.load();
  }
  /// Keeps a task from before the exit from starting, since the statics it uses may be gone.
  /// Returns whether it did.
  bool hold_back(task& item) noexcept;
  /// Lets those tasks run after all, because an exit handler waits for them.
  void resume_held() noexcept;

  /// Gives the inter-op pool the size that the settings ask for.
  void follow_count() noexcept;
  void release_idle() noexcept { pool_.release_idle(); }

 private:
  bool submit(const executor_state& host, task& item) noexcept;
  static void run_submitted(void* submitted);
  void settle(backlog& waiting) noexcept;

  pool pool_{pool::purpose::tasks};

  // Two counters and not one, so that launchers and workers each keep their own cache line.
  alignas(platform::cache_line) std::atomic<std::uint32_t> started_{0};
  alignas(platform::cache_line) std::atomic<std::uint32_t> finished_{0};
  std::atomic<int> waiters_{0};

  alignas(platform::cache_line) std::atomic<bool> exiting_{false};
  /// The task that called exit(), if one did. The exit handlers run inside it.
  std::atomic<const task*> exiting_task_{nullptr};
  std::mutex holding_;
  bool resumed_ = false;
  errand_queue held_;
};

/// Names the host's executor that launching `item` would use now; 0 for parlane's own threads.
std::uint32_t launch_destination(const task& item) noexcept;

[[noreturn]] void refuse_for_want_of_a_thread();

}  // namespace parlane::core
