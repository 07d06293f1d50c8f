// Where the queued tasks of groups are kept. README.md in this folder has the whole picture.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>

#include "core/streams/bell.hpp"
#include "core/streams/errand_list.hpp"
#include "core/streams/spin_lock.hpp"
#include "core/streams/ticket.hpp"

namespace parlane::core {

/// The lock of its shelf guards whatever is neither atomic nor constant.
struct group {
  group(unsigned shelf, group* enclosing) noexcept : parent(enclosing), home(shelf) {}

  /// Whether a task of `other` cannot end before this group has.
  [[nodiscard]] bool is_nested_in(const group& other) const noexcept {
    const group* above = parent;
    while (above != nullptr && above != &other) above = above->parent;
    return above != nullptr;
  }

  errand_list queued;
  /// Its neighbours on the shelf, while it has queued tasks.
  group* older = nullptr;
  group* newer = nullptr;
  /// The group of the task on whose stack this one lives. Changes only after a fork.
  group* parent;
  /// Queued or running.
  std::size_t unfinished = 0;
  /// Written by the task that sets `failed`, before it counts as finished.
  std::exception_ptr error;
  /// The generation of the process that the fields describe.
  std::uint32_t born = platform::generation();
  const unsigned home;
  std::atomic<bool> failed{false};
  std::atomic<bool> cancelled{false};
  /// A waiter sleeps, and would rather run the tasks of nested groups.
  std::atomic<bool> has_sleeper{false};
  /// A waiter wants the bell rung when nothing is unfinished, or something is queued.
  bool watched = false;
  /// run() was called since the last wait(). The destructor reads it without the lock.
  bool needs_wait = false;
  bool skipped = false;
  /// It had unfinished tasks at a fork, and this is the child.
  bool inherited = false;
};

/// The groups that one thread made, as far as they have queued tasks. One ticket serves them all,
/// so recursion does not touch the scheduler while every thread is busy.
class alignas(platform::cache_line) shelf {
 public:
  using lock = std::unique_lock<spin_lock>;

  lock acquire() noexcept { return lock(mutex_); }

  /// Releases the lock after put() or take(), with a ticket out for the task that is now first.
  void release(lock& held, scheduler& tasks) noexcept {
    ticket* invitation = oldest() != nullptr ? tickets_.issue(tasks, first()) : nullptr;
    held.unlock();
    if (invitation != nullptr) invitation->send(tasks);
  }

  /// For the waiters of its groups.
  bell& news() noexcept { return news_; }

  /// Null if there is none. Without the lock it is only a hint.
  [[nodiscard]] group* oldest() const noexcept { return oldest_.load(std::memory_order_relaxed); }

  void put(group& owner, task& item) noexcept {
    if (owner.queued.empty()) {
      owner.older = newest_;
      owner.newer = nullptr;
      link_after(newest_, &owner);
      newest_ = &owner;
    }
    owner.queued.push(item);
  }

  /// The first queued task of `owner`, which has one.
  task& take(group& owner) noexcept {
    auto& item = static_cast<task&>(owner.queued.pop());
    if (owner.queued.empty()) {
      link_after(owner.older, owner.newer);
      (owner.newer != nullptr ? owner.newer->older : newest_) = owner.older;
    }
    return item;
  }

 private:
  static void serve(errand& invitation) noexcept;

  [[nodiscard]] const task& first() const noexcept {
    return static_cast<task&>(oldest()->queued.front());
  }

  void link_after(group* before, group* after) noexcept {
    if (before != nullptr) {
      before->newer = after;
    } else {
      oldest_.store(after, std::memory_order_relaxed);
    }
  }

  spin_lock mutex_;
  std::atomic<group*> oldest_{nullptr};
  group* newest_ = nullptr;
  ticket_office tickets_{this, &serve};
  alignas(platform::cache_line) bell news_;
};

}  // namespace parlane::core
