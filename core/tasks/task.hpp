#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <parlane/detail/task.hpp>

#include "core/context/context.hpp"
#include "core/executors/executors.hpp"
#include "core/platform/fp_state.hpp"
#include "core/pool/errand.hpp"

namespace parlane {
inline namespace v1 {

/// The head of a task's one allocation. The payload follows it, and then the captured context.
///
/// A task has two owners: its handle (a future, or the task that continues it) and the queue. It is
/// run by whichever claims it first, and freed when both have let go.
struct detail::task : core::errand {
  enum : std::uint32_t {
    claimed = 1U << 0,
    done = 1U << 1,
    /// Nobody will collect the outcome. Whoever sets the later of this and `done` disposes of it.
    dropped = 1U << 2,
    /// Whoever sets the later of this and `done` queues the continuation.
    continued = 1U << 3,
    has_sleeper = 1U << 4,
    one_owner = 1U << 8,
  };

  std::atomic<std::uint32_t> state{0};
  /// The generation of the process that made it.
  std::uint32_t born = 0;
  const task_ops* ops = nullptr;
  /// Written by the thread that claimed the task, before `done`. Collecting it leaves null.
  std::exception_ptr error;
  /// A handle, held until this task has run.
  task* antecedent = nullptr;
  /// Written before `continued`. Stands for the queue's ownership until it is queued.
  task* continuation = nullptr;

  // What the task inherits from its launcher.
  const char* name = nullptr;
  core::ref<executor_choice> executors;
  platform::fp_mode fp_mode{};
  std::uint16_t count = 0;
  std::uint8_t contexts = 0;

  bool made_during_exit = false;
  /// Written like `error`.
  bool has_result = false;
  /// 0 unless the allocation is over-aligned. Freeing must not read `ops`, whose plugin may be
  /// gone.
  std::uint8_t align_log2 = 0;
  bool is_small = false;
  /// For a listed task, its launch_destination() when it was made.
  std::uint32_t destination = 0;
};

}  // namespace v1

namespace core {

using detail::task;

/// The errand of every task: runs it, unless a waiter has.
void run_queued(errand& item) noexcept;

class scheduler;

// Groups and streams keep their tasks in lists of their own, and need no claims or owners.

/// Captures the calling thread's state in a task that is neither queued nor counted. Throws as
/// launch() does.
task& make_listed_task(scheduler& tasks, const detail::task_ops& ops, void* source,
                       const char* name);
/// Runs it unless `skip`, and destroys its callable. What it threw is left in `error`.
void spend_listed_task(task& item, bool skip) noexcept;
void free_listed_task(task& item) noexcept;

/// Throws what a forked child gets for work from before the fork.
[[noreturn]] void refuse_inherited();

/// Hands an exception that nobody collected to the user's handler.
void report_unhandled(const std::exception_ptr& error) noexcept;

}  // namespace core
}  // namespace parlane
