// Which tasks are running, as the wait at exit sees it. Each thread says so in its own record.
#pragma once

#include <string>

#include "core/state/thread_record.hpp"
#include "core/tasks/late_tasks.hpp"

namespace parlane::core {

/// Around a task, on the thread that runs it.
class running_task {
 public:
  /// A thread's status has these for any of the tasks on its stack, and above them its generation.
  enum : std::uint32_t { awaited = 1, early = 2, one_generation = 4 };

  running_task(thread_state& self, const task& item, const char* name) noexcept
      : record_(record_of(self)) {
    if (record_ == nullptr) return;
    outer_status_ = record_->task_status.load(std::memory_order_relaxed);
    outer_name_ = record_->task_name.load(std::memory_order_relaxed);
    const std::uint32_t own = !item.is_late                    ? awaited | early
                              : exit_gate.load() == gate::open ? std::uint32_t{awaited}
                                                               : 0;
    const std::uint32_t born = platform::generation() * one_generation;
    record_->task_status.store(born | outer_status_ % one_generation | own,
                               std::memory_order_relaxed);
    if (name != nullptr) record_->task_name.store(name, std::memory_order_release);
  }
  running_task(const running_task&) = delete;
  running_task& operator=(const running_task&) = delete;
  ~running_task() {
    if (record_ == nullptr) return;
    record_->task_status.store(outer_status_, std::memory_order_relaxed);
    record_->task_name.store(outer_name_, std::memory_order_release);
    if (exit_has_begun.load()) outlast_readers_of_names();
  }

 private:
  /// A name need not outlive its task.
  static void outlast_readers_of_names() noexcept;

  thread_record* const record_;
  std::uint32_t outer_status_ = 0;
  const char* outer_name_ = nullptr;
};

/// One look at all threads.
struct task_activity {
  /// Some thread is in a task that is not late.
  bool has_early_task = false;
  /// Some thread is in a task that the exit waits for, and does not sleep for what cannot come.
  bool makes_progress = false;
};

/// `loops_may_be_stuck` counts a thread that waits for a loop's helpers as making no progress.
task_activity look_at_tasks(bool loops_may_be_stuck) noexcept;

/// The names of the running tasks, in quotes and with commas. Throws std::bad_alloc.
std::string names_of_running_tasks();

}  // namespace parlane::core
