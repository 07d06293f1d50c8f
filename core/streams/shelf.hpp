// Where the queued tasks of groups are kept. README.md in this folder has the whole picture.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

#include "core/streams/bell.hpp"
#include "core/streams/spin_lock.hpp"
#include "core/streams/ticket.hpp"

namespace parlane::core {

/// Tasks in the order they came. A waiter takes the newest, which is warm in its cache, and other
/// threads take the oldest. Taking one does not touch its neighbour, for the same reason.
class task_deque {
 public:
  [[nodiscard]] bool empty() const noexcept { return oldest_ == nullptr; }
  [[nodiscard]] const task& oldest() const noexcept { return *oldest_; }

  void push(task& item) noexcept {
    item.continuation = newest_;
    if (empty()) {
      oldest_ = &item;
    } else {
      newest_->next = &item;
    }
    newest_ = &item;
  }

  task& pop_newest() noexcept {
    task& item = *std::exchange(newest_, newest_->continuation);
    if (&item == oldest_) oldest_ = nullptr;
    return item;
  }

  task& pop_oldest() noexcept {
    task& item = *oldest_;
    oldest_ = &item == newest_ ? nullptr : static_cast<task*>(item.next);
    // Otherwise the next call would wait for this line with the lock held.
    if (!empty()) {
      platform::prefetch_for_write(oldest_);
      platform::prefetch_for_write(oldest_ + 1);
    }
    return item;
  }

 private:
  // Linked forwards by `next`, and backwards by `continuation`, which a listed task does not need.
  task* oldest_ = nullptr;
  task* newest_ = nullptr;
};

/// The lock of its shelf guards whatever is neither atomic nor constant.
struct group {
  group(unsigned shelf, group* enclosing) noexcept : parent(enclosing), home(shelf) {}

  /// Whether a task of `other` cannot end before this group has.
  [[nodiscard]] bool is_nested_in(const group& other) const noexcept {
    const group* above = parent;
    while (above != nullptr && above != &other) above = above->parent;
    return above != nullptr;
  }

  task_deque queued;
  /// Its neighbours on the shelf, while it has queued tasks.
  group* older = nullptr;
  group* newer = nullptr;
  /// The group of the task on whose stack this one lives. Changes only after a fork.
  group* parent;
  /// Queued or running.
  std::size_t unfinished = 0;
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
  /// Written by the task that sets `failed`, before it counts as finished.
  std::exception_ptr error;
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

  /// For a thread that has come without a ticket, to queue a task or as a waiter.
  void note_visit() noexcept { ++visits_; }

  void put(group& owner, task& item) noexcept {
    if (owner.queued.empty()) {
      owner.older = newest_;
      owner.newer = nullptr;
      link_after(newest_, &owner);
      newest_ = &owner;
    }
    owner.queued.push(item);
  }

  /// A queued task of `owner`, which has one.
  task& take(group& owner, task& (task_deque::*pop)() noexcept) noexcept {
    task& item = (owner.queued.*pop)();
    if (owner.queued.empty()) {
      link_after(owner.older, owner.newer);
      (owner.newer != nullptr ? owner.newer->older : newest_) = owner.older;
    }
    return item;
  }

 private:
  static void serve(errand& invitation) noexcept;

  [[nodiscard]] const task& first() const noexcept { return oldest()->queued.oldest(); }

  void link_after(group* before, group* after) noexcept {
    if (before != nullptr) {
      before->newer = after;
    } else {
      oldest_.store(after, std::memory_order_relaxed);
    }
  }

  spin_lock mutex_;
  std::uint32_t visits_ = 0;
  std::atomic<group*> oldest_{nullptr};
  group* newest_ = nullptr;
  ticket_office tickets_{this, &serve};
  alignas(platform::cache_line) bell news_;
};

}  // namespace parlane::core
