// The records that the two halves of a pool share: pool.cpp and pool_lifetime.cpp.
#pragma once

#include <atomic>

#include "core/platform/thread.hpp"
#include "core/sync/event_count.hpp"
#include "core/threads/pool.hpp"

namespace parlane::core {

/// An empty item. It wakes a worker, which then checks the queue and whether it has been asked to
/// end.
struct nudge_item final : work_item {
  void run() noexcept override {}
};
inline nudge_item nudge;

/// Where one idle worker waits, so that a sender can wake that worker alone and without a lock.
struct alignas(platform::cache_line) pool::mailbox {
  /// Keeps a second worker on the same CPU from waiting here. The waiting worker sets and clears
  /// it.
  std::atomic<bool> occupied{false};
  std::atomic<work_item*> item{nullptr};
  event_count filled;

  void fill(work_item& next, wake site) noexcept {
    item.store(&next);
    filled.notify(site);
  }

  [[nodiscard]] bool is_filled() const noexcept { return item.load() != nullptr; }

  /// Sleeps until the mailbox is filled, and empties it.
  work_item* take() noexcept {
    filled.await([this] { return is_filled(); }, 0);
    return item.exchange(nullptr);
  }
};

/// What other threads need to know about a worker, to send to it or to end it. A later worker with
/// the same index reuses the record.
struct pool::worker {
  /// Whether the worker is busy, so that a thread which has recalled it should stop waiting.
  /// `earlier` is the value of `stays` before the recall. It takes two more stays to be sure,
  /// because the first may be for a loop that has since ended.
  [[nodiscard]] bool is_in_use(unsigned earlier) const noexcept {
    return at_work.load() || stays.load() - earlier >= 2;
  }

  /// The worker waits here if it is pinned, or its CPU's mailbox is taken or unknown.
  mailbox own;
  /// Written by the worker: the mailbox where it last waited, whether it is running a user's code,
  /// and how often it has stayed in a region after a recall.
  std::atomic<int> place{0};
  std::atomic<bool> at_work{false};
  std::atomic<unsigned> stays{0};
  /// Set by join_if_idle(). If the worker clears it, the worker ends. If the releasing thread
  /// clears it first, the worker stays.
  std::atomic<bool> asked_to_end{false};
  /// It counts as alive, but its starter is still making the thread, without `starting_`.
  std::atomic<bool> is_starting{false};
  /// The thread has run its first instruction.
  std::atomic<bool> has_begun{false};
  // Written under `starting_`.
  std::atomic<bool> alive{false};
  pool* owner = nullptr;
  int index = 0;
  work_item* first = nullptr;
  platform::thread thread;
};

}  // namespace parlane::core
