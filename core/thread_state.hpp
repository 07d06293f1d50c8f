#pragma once

#include <atomic>
#include <parlane/detail/inline_loop.hpp>
#include <parlane/detail/task.hpp>
#include <parlane/executor.hpp>

#include "core/loops/cost_table.hpp"

namespace parlane::core {

class board;
class stop_scope;

/// Where in loops a thread is. Whatever changes it puts the old value back.
struct position {
  detail::lane_state lanes{0, 0};
  bool in_region = false;
  /// The innermost loop that has a board, and this thread's seat at it.
  int seat = 0;
  board* loop = nullptr;
  stop_scope* stop = nullptr;
  /// Null unless a scoped_executor is in force.
  detail::executor_choice* executors = nullptr;

  /// For the caller, at the start of a loop.
  [[nodiscard]] position inside(int count, bool region, stop_scope* scope) const noexcept {
    return {{0, count}, region, seat, loop, scope, executors};
  }
};

/// Needs no constructor or destructor, so it is usable for the whole life of a thread.
struct thread_state {
  position where;
  /// The innermost task that the thread is running.
  const detail::task* task = nullptr;
  /// On a worker, its record's flag that tells release_threads() that it runs a user's code.
  std::atomic<bool>* at_work = nullptr;
  int keep_awake_guards = 0;
  /// The count that it keeps for <ATen/Parallel.h>; 0 until it first needs one.
  int aten_count = 0;
  /// How many boards this thread is at, and the boards it used last.
  unsigned depth = 0;
  board* last_boards[4] = {};
  cost_table costs;
};

inline thread_local thread_state this_thread_state;

inline thread_state& this_thread() noexcept {
  thread_state* state = &this_thread_state;
  // Hides where the address came from. Otherwise compilers look it up again at each use, and in a
  // shared library every look-up is a call.
  asm("" : "+r"(state));
  return *state;
}

/// Sets a variable for a scope.
template <class T>
class scoped_value {
 public:
  scoped_value(T& variable, const T& value) noexcept : variable_(variable), saved_(variable) {
    variable = value;
  }
  scoped_value(const scoped_value&) = delete;
  scoped_value& operator=(const scoped_value&) = delete;
  ~scoped_value() { variable_ = saved_; }

 private:
  T& variable_;
  T saved_;
};

/// For a waiter that runs tasks. It may have sized buffers by its ATen count, so it gets that back.
class aten_count_keeper {
 public:
  aten_count_keeper() noexcept = default;
  aten_count_keeper(const aten_count_keeper&) = delete;
  aten_count_keeper& operator=(const aten_count_keeper&) = delete;
  ~aten_count_keeper() {
    if (saved_ != 0) count_ = saved_;
  }

 private:
  int& count_ = this_thread().aten_count;
  int saved_ = count_;
};

/// Marks a thread as running another thread's code.
class at_work_scope {
 public:
  // Relaxed: the end of the scope is published by whatever then tells others that the work is done.
  explicit at_work_scope(thread_state& self) noexcept : flag_(self.at_work) {
    if (flag_ != nullptr && flag_->load(std::memory_order_relaxed)) flag_ = nullptr;
    if (flag_ != nullptr) flag_->store(true, std::memory_order_relaxed);
  }
  at_work_scope(const at_work_scope&) = delete;
  at_work_scope& operator=(const at_work_scope&) = delete;
  ~at_work_scope() {
    if (flag_ != nullptr) flag_->store(false, std::memory_order_relaxed);
  }

 private:
  /// Null if this scope has nothing to undo.
  std::atomic<bool>* flag_;
};

}  // namespace parlane::core
