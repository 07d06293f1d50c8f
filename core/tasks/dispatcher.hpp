// Which threads a task goes to, and how a thread blocks until tasks have run.
#pragma once

#include "core/context/thread_record.hpp"
#include "core/platform/mutex.hpp"
#include "core/settings/settings.hpp"
#include "core/sync/function_ref.hpp"
#include "core/tasks/late_tasks.hpp"
#include "core/tasks/posting.hpp"
#include "core/tasks/task_counter.hpp"
#include "core/tasks/task_region.hpp"
#include "core/threads/pool.hpp"

namespace parlane::core {

/// Whether a task asks for the inter-op pool or for the loop threads.
enum class route { launch, post };

/// Decides where a launched task runs: on a host's executor, on the loop threads, or in its own
/// region, which is the inter-op pool's. It is also that region's thread source, since in a single
/// pool the backend lends those threads.
class dispatcher final : thread_source {
 public:
  /// The dispatcher of this process, which the first task makes. Throws std::bad_alloc.
  static dispatcher& get() {
    dispatcher* self = find();
    return self != nullptr && self->is_sized_.load() ? *self : prepare();
  }
  /// Null if this process has made no task.
  static dispatcher* find() noexcept { return instance_.find(); }

  /// Throws std::bad_alloc.
  dispatcher();

  /// Throws std::system_error if no thread could ever run a task sent by `way`, or what the host's
  /// factory throws.
  void require_thread(route way);

  /// The host's executor that takes `item`. Empty if parlane's own region or the backend does.
  ref<executor_state> host_for(const launched_task& item, route way) noexcept;

  /// Queues a task, and takes over a share of it. Returns false if a host refuses it.
  bool try_submit(launched_task& item, route way) noexcept;
  /// The same for a task that must not be refused, which then goes to the inter-op pool.
  void submit(launched_task& item) noexcept;
  void submit_to(executor_state& host, launched_task& item) noexcept;
  /// Claims a task for a waiter, which has a share of it. Returns false if another thread has.
  bool take_back(launched_task& item) noexcept;

  /// Waits on event_count::of(object) until `ready()`. Returns false if `timeout` passes first.
  /// With `may_be_held`, the wait may depend on a task that the exit has held back. It runs no
  /// task, unless it has to stand in for the workers.
  template <class Ready>
  bool block(const void* object, platform::nanos timeout, bool may_be_held, Ready ready) noexcept {
    if (ready()) return true;
    if (may_be_held && exit_has_begun.load() && exit_gate.load() == gate::open) resume_held();
    if (must_stand_in(object)) return stand_in(object, timeout, ready);
    return timeout != 0 && sleep(object, timeout, ready);
  }

  /// Gives the region the size that the settings ask for. Throws std::bad_alloc.
  void follow_count(int at_least = 0);
  /// Has follow_count() called before the next task.
  void forget_count() noexcept { is_sized_.store(false); }

  task_counter unfinished;

 private:
  static dispatcher& prepare();
  bool send(work_item& item, request wanted) noexcept override;

  template <class Ready>
  static bool sleep(const void* object, platform::nanos timeout, Ready ready) noexcept {
    const platform::nanos start = platform::exact_now();
    const waiting_scope asleep(this_thread(), waiting_for::tasks, nullptr);
    return event_count::of(object).await(ready, std::min(waiter_spin(), timeout), [&] {
      if (timeout == platform::forever) return pool::longest_sleep();
      return std::min(pool::longest_sleep(), timeout - (platform::exact_now() - start));
    });
  }

  /// Whether a thread that waits for `object` has to run queued tasks in place of the workers. If
  /// those may be late, it does so only if it waits for every task anyway. If there can be none,
  /// any waiter does, except in a task: another task might wait for that one, above it on the
  /// stack.
  [[nodiscard]] bool must_stand_in(const void* object) const noexcept {
    if (platform::new_threads() == platform::thread_supply::prompt) return false;
    return object == &unfinished || (!platform::has_threads() && this_thread().task == nullptr);
  }
  bool stand_in(const void* object, platform::nanos timeout, function_ref<bool()> ready) noexcept;
  /// Keeps a timer in the main thread's event loop until no task is left, so that a program which
  /// returns from main() goes on until then. If there can be no workers, the timer runs the tasks.
  void watch_from_event_loop(platform::nanos delay) noexcept;
  /// Returns false if no task is queued.
  bool run_queued_task() noexcept;

  static per_process<dispatcher> instance_;
  pool& pool_;
  std::atomic<bool> is_sized_{false};
  platform::mutex resizing_;
  post_regions posts_;
  /// Whether the timer of watch_from_event_loop() is set.
  std::atomic<bool> is_watched_{false};

 public:
  task_region own_region;
};

/// Throws std::system_error.
[[noreturn]] void refuse_task();

}  // namespace parlane::core
