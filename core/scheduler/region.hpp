// README.md in this folder explains the protocol.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "core/platform/process.hpp"
#include "core/platform/race_checker.hpp"
#include "core/scheduler/lane.hpp"
#include "core/sync/bitmap.hpp"
#include "core/sync/event_count.hpp"
#include "core/threads/thread_source.hpp"

namespace parlane::core {

/// A set of lanes that steal from each other. It keeps track of which have work and which are idle,
/// and asks its thread source for helpers when there is work for them.
///
/// The lanes below `first_helper` are for threads that come by themselves, to bring work or to wait
/// for it.
class region : public links<region> {
 public:
  /// It has no lanes yet. Throws std::bad_alloc.
  region(thread_source& source, int first_helper, int capacity);
  virtual ~region();
  /// Deletes a region that another thread may have made.
  static void destroy(region* unused) noexcept;

  // A region passes from thread to thread through atomics that a race checker cannot see. A thread
  // calls the first after it has allocated or copied the region's memory, and the second before it
  // touches what an earlier thread left.
  void note_leaving() const noexcept { platform::race_checker::release(&capacity); }
  void note_taking() const noexcept { platform::race_checker::acquire(&capacity); }

  /// Makes the lanes below `lanes`. One thread at a time may call it. Throws std::bad_alloc.
  void grow(int lanes);
  /// Sets the *reach*: only the lanes below it are woken or take work. They must exist.
  void set_reach(int lanes) noexcept {
    if (reach() != lanes) reach_.store(lanes);
  }

  [[nodiscard]] int size() const noexcept { return size_.load(); }
  [[nodiscard]] int reach() const noexcept { return reach_.load(); }
  [[nodiscard]] lane& at(int index) const noexcept { return *lanes_[index]; }
  /// Whether this is a forked child, where its other threads are gone and its locks may be held.
  [[nodiscard]] bool is_orphaned() const noexcept { return born != platform::generation(); }
  /// Whether no helper is here or on its way. If it has no work either, it may be destroyed.
  [[nodiscard]] bool is_deserted() const noexcept;

  /// Calls `add()` under the deque's lock, to put work of `owner` there. Then wakes an idle lane,
  /// and those who wait for `owner` or a call around it. Returns false if the source refused.
  template <class Add>
  PARLANE_DETAIL_INLINE bool push(lane& into, const call* owner, Add add) noexcept {
    PARLANE_ASSERT(&into.region == this);
    into.jobs.lock();
    add();
    into.note_visit();
    return unlock_after_push(into, owner);
  }

  /// The end of push(), for a thread that has added the work itself.
  PARLANE_DETAIL_INLINE bool unlock_after_push(lane& into, const call* owner) noexcept {
    PARLANE_ASSERT(!into.jobs.empty());
    list_as_offering(into);
    sleeping_waiters.load() != 0 ? unlock_and_wake_waiters(into, owner) : into.jobs.unlock();
    return wake_one(into.index, into.index, wake::pushed_job);
  }

  /// Lists a lane that has just got work. The calling thread holds its lock.
  PARLANE_DETAIL_INLINE void list_as_offering(lane& full) noexcept {
    if (!std::exchange(full.is_listed, true)) offering.add(full.index);
  }

  /// Wakes the idle lane that is nearest to `near`, if there is one, to rob `victim`. Returns false
  /// if the source refused. The calling thread must hold unfinished work, which keeps the source
  /// alive.
  PARLANE_DETAIL_INLINE bool wake_one(int near, int victim, wake site) noexcept {
    return !idle.may_have_any(reach()) || wake_nearest(near, victim, site);
  }
  /// Wakes one lane in particular, which the calling thread has removed from `idle`. `mail` is for
  /// its mailbox.
  bool wake_lane(int index, int mail, wake site) noexcept;
  /// Wakes a lane if any but `emptied` offers work. A woken thread calls this when it turns to
  /// other work than it was woken for.
  void pass_on(int near, int emptied, wake site) noexcept;
  /// Asks the source for a thread to take over an occupied lane. Returns false if it refuses.
  bool send(lane& to) noexcept;
  /// Marks a lane as idle and without a thread, whether or not it has been woken.
  void vacate(lane& left) noexcept;

  /// Makes the calling thread the lane's helper, and returns when it has left.
  virtual void serve(lane& own) noexcept = 0;
  /// Gives a thief work that is meant for `victim` but is not in its deque, such as the home of a
  /// helper that is late. The thief holds the victim's lock.
  virtual bool give_unclaimed(lane& /*victim*/, thief& /*to*/, stolen_work& /*stolen*/) noexcept {
    return false;
  }
  /// Takes a lane whose deque is empty out of `offering`, and releases its lock.
  virtual void withdraw_and_unlock(lane& empty) noexcept {
    withdraw(empty);
    empty.jobs.unlock();
  }

  // These seldom or never change, and neither do the bitmaps' own fields.
  const int first_helper;
  const int capacity;
  const std::uint32_t born = platform::generation();
  /// The call that all its work is within, or null. That call's waiter may take anything.
  const call* whole = nullptr;
  /// The arena that its helpers come from, as in the loan. It changes only while the region is
  /// deserted.
  const void* arena = nullptr;
  /// Copies of the source's values, because helpers may stay after the source has ended.
  const thread_source::kind threads_are;
  const waiting_policy waiting;
  const bool follows_runtime;
  const std::atomic<int>* const demand;

  /// The lanes that may have work. A lane with work is always in here, and an empty one stays until
  /// a thief has seen it empty. So a lane that is never robbed never writes here.
  bitmap offering;
  /// The lanes that are vacant, or whose occupant waits. Whoever removes one must fill its mailbox.
  bitmap idle;
  /// For each lane, a Bloom filter of the calls that its occupant's work is within. With it a
  /// waiter finds where its own work has gone, without disturbing other lanes. It is only a hint.
  const std::unique_ptr<std::atomic<std::uint64_t>[]> lineage;

 protected:
  void withdraw(lane& empty) noexcept {
    PARLANE_ASSERT(empty.jobs.empty());
    if (std::exchange(empty.is_listed, false) || offering.has(empty.index)) {
      offering.remove_for_now(empty.index);
    }
  }

  /// The calling thread must hold unfinished work, which keeps the source alive.
  [[nodiscard]] const thread_source& source() const noexcept { return source_; }
  /// Throws std::bad_alloc.
  virtual std::unique_ptr<lane> make_lane(int index) = 0;
  /// The most helpers that its present work may have.
  [[nodiscard]] virtual int threads_wanted() const noexcept { return reach() - first_helper; }

 private:
  static void unlock_and_wake_waiters(lane& locked, const call* owner) noexcept;
  bool wake_nearest(int near, int victim, wake site) noexcept;

  thread_source& source_;
  const std::unique_ptr<std::unique_ptr<lane>[]> lanes_;
  std::atomic<int> size_{0};
  std::atomic<int> reach_{0};
  /// The first lane's place in the order of the CPUs; negative if unknown.
  alignas(platform::cache_line) std::atomic<int> first_place_{-1};

 public:
  /// Waiters that sleep or are about to. While there are none, a push does not look for them.
  alignas(platform::cache_line) std::atomic<int> sleeping_waiters{0};
};

}  // namespace parlane::core
