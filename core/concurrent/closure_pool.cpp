// Closures for callers that block until they have run, and do not help: Eigen's.
//
// Each closure is posted. That is enough for an application's thread, but inside a loop or a task
// every thread that could take it may be blocked in the same way. Such a caller therefore attends
// to its closure and to all that descend from it: it runs those that no helper has started, and
// returns when they have ended.
#include <algorithm>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <numeric>
#include <parlane/adapters/detail.hpp>
#include <parlane/settings.hpp>
#include <parlane/tasks.hpp>
#include <vector>

#include "core/per_process.hpp"
#include "core/settings/parse.hpp"
#include "core/settings/settings.hpp"
#include "core/tasks/task.hpp"

namespace parlane::core {
namespace {

/// Guards all pools, so that a posted task can learn that its closure has run after the pool is
/// gone.
struct monitor {
  std::mutex mutex;
  std::condition_variable changed;
};

per_process<monitor> the_monitor;

struct family;

struct entry {
  std::unique_ptr<void, void (*)(void*)> state;
  void (*run)(void*);
  /// The count in force where it was scheduled.
  int count;
  /// Null once a thread has started it.
  family* waits_in = nullptr;
  std::list<std::shared_ptr<entry>>::iterator place{};
};

/// Closures that are waited for together.
struct family {
  std::list<std::shared_ptr<entry>> unstarted;
  int running = 0;

  void add(const std::shared_ptr<entry>& item) {
    item->place = unstarted.insert(unstarted.end(), item);
    item->waits_in = this;
  }

  void remove(entry& item) noexcept {
    item.waits_in = nullptr;
    unstarted.erase(item.place);
  }
};

}  // namespace
}  // namespace parlane::core

struct parlane::detail::closure_pool {
  int threads;
  std::uint32_t born;
  std::vector<int> free_seats;
  /// The closures of application threads, and their descendants.
  core::family unattended;
};

namespace parlane::core {
namespace {

using detail::closure_pool;
using lock = std::unique_lock<std::mutex>;

/// A closure that a thread is running.
struct frame {
  const closure_pool* pool;
  family* group;
  int seat;
  const detail::task* task;
  const frame* outer;
  std::uint32_t born;
};

thread_local const frame* innermost = nullptr;

void free_all_seats(closure_pool& pool) {
  pool.free_seats.resize(static_cast<std::size_t>(pool.threads));
  std::iota(pool.free_seats.rbegin(), pool.free_seats.rend(), 0);
}

/// In a forked child, forgets the closures that belong to the parent. Needs the lock.
void adopt(closure_pool& pool) {
  if (pool.born == platform::generation()) return;
  pool.born = platform::generation();
  ::new (&pool.unattended) family;
  free_all_seats(pool);
}

/// Runs an unstarted closure outside any region, and without the lock. If it forked and this is
/// the child, where the monitor and the family are stale, returns false and leaves the lock alone.
bool run(closure_pool& pool, entry& item, int seat, lock& held) noexcept {
  family& group = *item.waits_in;
  group.remove(item);
  ++group.running;
  const std::uint32_t born = platform::generation();
  held.unlock();
  {
    thread_state& self = this_thread();
    const frame here{&pool, &group, seat, self.task, innermost, born};
    const scoped_value<const frame*> entered(innermost, &here);
    position start;
    start.lanes.count = item.count;
    start.executors = self.where.executors;
    const scoped_value<position> outside_loops(self.where, start);
    try {
      item.run(item.state.get());
    } catch (...) {
      report_unhandled(std::current_exception());
    }
    item.state.reset();
  }
  if (born != platform::generation()) return false;
  held.lock();
  --group.running;
  return true;
}

/// Runs or waits for all of a family's closures. Returns false as soon as run() does.
bool attend(monitor& guard, closure_pool& pool, family& group, lock& held) noexcept {
  while (!group.unstarted.empty() || group.running != 0) {
    if (group.unstarted.empty()) {
      guard.changed.wait(held);
    } else {
      // The newest is the warmest, and helpers take the oldest.
      const std::shared_ptr<entry> item = group.unstarted.back();
      if (!run(pool, *item, -1, held)) return false;
    }
  }
  return true;
}

/// The posted task. The pool exists for as long as the closure is unfinished.
void help(monitor& guard, closure_pool* pool, entry& item) noexcept {
  lock held(guard.mutex);
  guard.changed.wait(held, [&] { return item.waits_in == nullptr || !pool->free_seats.empty(); });
  if (item.waits_in == nullptr) return;
  const int seat = pool->free_seats.back();
  pool->free_seats.pop_back();
  if (!run(*pool, item, seat, held)) return;
  pool->free_seats.push_back(seat);
  guard.changed.notify_all();
}

/// Offers a closure to `helpers` threads. Returns false if there is none.
bool try_post(monitor& guard, closure_pool& pool, const std::shared_ptr<entry>& item,
              int helpers) noexcept {
  if (helpers == 0) return false;
  try {
    // A count includes a caller, which post() does not use.
    const scoped_threads count(std::min(helpers + 1, max_count));
    post([&guard, owner = &pool, item] { help(guard, owner, *item); });
    return true;
  } catch (...) {
    return false;
  }
}

/// The family that a closure scheduled here joins; null if the caller must attend to it.
family* family_for(closure_pool& pool, const thread_state& self) noexcept {
  if (self.where.in_region) return nullptr;
  if (innermost == nullptr) return self.task == nullptr ? &pool.unattended : nullptr;
  if (innermost->born != platform::generation()) return nullptr;
  return innermost->pool == &pool && innermost->task == self.task ? innermost->group : nullptr;
}

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

detail::closure_pool* detail::make_closure_pool(int threads) {
  std::unique_ptr<closure_pool> pool(
      new closure_pool{checked_count(threads), platform::generation(), {}, {}});
  core::free_all_seats(*pool);
  return pool.release();
}

void detail::destroy_closure_pool(closure_pool* pool) noexcept {
  while (core::monitor* guard = core::the_monitor.find()) {
    core::lock held(guard->mutex);
    core::adopt(*pool);
    if (core::attend(*guard, *pool, pool->unattended, held)) break;
  }
  core::adopt(*pool);
  delete pool;
}

void detail::schedule_closure(closure_pool& pool, const closure& work) {
  const core::thread_state& self = core::this_thread();
  core::entry fresh{{work.state, work.destroy}, work.run, self.where.lanes.count};
  const auto item = std::make_shared<core::entry>(std::move(fresh));
  core::monitor* guard = core::the_monitor.get();
  if (guard == nullptr) throw std::bad_alloc();

  core::lock held(guard->mutex);
  core::adopt(pool);
  if (core::family* group = core::family_for(pool, self)) {
    const bool attended = group != &pool.unattended;
    group->add(item);
    guard->changed.notify_all();
    held.unlock();
    // Once it is posted, the closure may end and its owner destroy the pool.
    if (core::try_post(*guard, pool, item, pool.threads - (attended ? 1 : 0)) || attended) return;
    held.lock();
    if (item->waits_in == nullptr) return;
    group->remove(*item);
  }
  core::family own;
  own.add(item);
  // In a forked child the list may be half changed, so it is forgotten and not destroyed.
  if (!core::attend(*guard, pool, own, held)) ::new (&own) core::family;
}

int detail::closure_seat(const closure_pool& pool) noexcept {
  for (const core::frame* at = core::innermost; at != nullptr; at = at->outer) {
    if (at->pool == &pool && at->seat >= 0) return at->seat;
  }
  return -1;
}

}  // namespace v1
}  // namespace parlane
