// How tasks that are kept in a list, and not in the scheduler's queue, get a thread and are seen by
// wait_for_tasks() and by the exit.
#pragma once

#include <cstdint>
#include <new>
#include <utility>

#include "core/platform/process.hpp"
#include "core/streams/tuning.hpp"
#include "core/tasks/scheduler.hpp"

namespace parlane::core {

/// Stands in the scheduler's queue for a list, and brings one thread to it.
struct ticket : task {
  /// Call it without the list's lock.
  void send(scheduler& tasks) noexcept { tasks.queue(*this, launch_route); }

  void* list = nullptr;
};

/// Keeps a ticket out for the first task of a list. The list's lock guards it.
class ticket_office {
 public:
  ticket_office(void* list, void (*serve)(errand&) noexcept) noexcept {
    own_.list = list;
    own_.run = serve;
  }

  /// A ticket to send, or null if one is on its way to the threads that `first` is meant for.
  [[nodiscard]] ticket* issue(scheduler& tasks, const task& first) noexcept {
    // Reading `first` may be a cache miss, and without executors all destinations are the same.
    if (latest_ != nullptr && (!executors_exist.load() || destination_ == first.destination)) {
      return nullptr;
    }
    // An earlier ticket may lie with another executor, which may be slow to run it.
    ticket* made = own_is_out_ ? new (std::nothrow) ticket : &own_;
    if (made == nullptr) return nullptr;
    own_is_out_ = true;
    latest_ = made;
    destination_ = first.destination;
    if (made != &own_) {
      made->list = own_.list;
      made->run = own_.run;
    }
    made->count = first.count;
    made->executors = first.executors;
    made->destination = first.destination;
    made->made_during_exit = first.made_during_exit;
    tasks.note_started();
    return made;
  }

  void take_back(ticket& used) noexcept {
    if (latest_ == &used) latest_ = nullptr;
    if (&used == &own_) {
      own_is_out_ = false;
    } else {
      delete &used;
    }
  }

  /// For a forked child, where no ticket will come back.
  void forget() noexcept {
    latest_ = nullptr;
    own_is_out_ = false;
    own_.executors.leak();
  }

 private:
  ticket* latest_ = nullptr;
  std::uint32_t destination_ = 0;
  bool own_is_out_ = false;
  ticket own_;
};

/// The time that a thread spends on a list because of a ticket. Make it before taking the lock.
class turn {
 public:
  turn(scheduler& tasks, ticket& used) noexcept : tasks_(tasks), destination_(used.destination) {
    // This may be the last share in a host's executor, which must not end under the lock.
    used.executors = {};
  }
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;
  ~turn() {
    platform::exit_if_forked_since(born_);
    tasks_.note_finished();
  }

  /// Whether to start `next`. During the exit each task needs a ticket, which may be held back.
  [[nodiscard]] bool admits(const task& next) noexcept {
    if (next.destination != destination_) return false;
    return std::exchange(fresh_, false) ||
           (platform::now() - start_ < tuning::turn && !tasks_.exiting());
  }

 private:
  scheduler& tasks_;
  const std::uint32_t destination_;
  const std::uint32_t born_ = platform::generation();
  const platform::nanos start_ = platform::now();
  bool fresh_ = true;
};

/// Keeps wait_for_tasks() waiting while a waiter runs listed tasks. Inside a task, that one does.
class helping_scope {
 public:
  explicit helping_scope(scheduler& tasks) noexcept
      : tasks_(this_thread().task == nullptr ? &tasks : nullptr) {
    if (tasks_ != nullptr) tasks_->note_started();
  }
  helping_scope(const helping_scope&) = delete;
  helping_scope& operator=(const helping_scope&) = delete;
  // After a fork this is the parent's scheduler, which the child does not use.
  ~helping_scope() {
    if (tasks_ != nullptr) tasks_->note_finished();
  }

 private:
  scheduler* tasks_;
  aten_count_keeper keeper_;
};

}  // namespace parlane::core
