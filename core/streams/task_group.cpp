// Queuing, running and waiting for the tasks of a group.
#include <algorithm>
#include <mutex>
#include <new>
#include <parlane/task_group.hpp>
#include <stdexcept>

#include "core/per_process.hpp"
#include "core/steps.hpp"
#include "core/streams/shelf.hpp"

namespace parlane::core {
namespace {

struct cabinet {
  scheduler& tasks = scheduler::get();
  /// Waiters that sleep. While there are none, queuing does not look for them.
  std::atomic<int> sleepers{0};
  shelf shelves[tuning::shelves];
};

per_process<cabinet> instance;
std::atomic<unsigned> threads_seen{0};

/// On the stack of a thread that runs a group's task.
struct frame {
  group& owner;
  const frame* outer;
  /// Where the task's part of the stack begins.
  std::uintptr_t stack;
  std::uint32_t born;
};

struct group_thread {
  const frame* running = nullptr;
  /// Counted from 1; 0 until it makes a group.
  unsigned number = 0;
};

thread_local group_thread this_group_thread;

cabinet& get_cabinet() {
  if (cabinet* known = instance.find()) return *known;
  // First, because this may throw and making the cabinet must not.
  scheduler::get();
  cabinet* made = instance.get();
  if (made == nullptr) throw std::bad_alloc();
  return *made;
}

/// The group whose task has `address` in its part of this thread's stack. Such an object ends
/// before the task does, so it can point to the group, and the group's waiter depends on it anyway.
group* group_around(std::uintptr_t address, std::uintptr_t stack_top,
                    const frame* running) noexcept {
  if (running == nullptr || running->born != platform::generation()) return nullptr;
  return stack_top < address && address < running->stack ? &running->owner : nullptr;
}

/// In a forked child, forgets the parent's tasks.
[[gnu::noinline]] void disown(group& owner) noexcept {
  owner.inherited = owner.inherited || owner.unfinished != 0;
  owner.unfinished = 0;
  owner.queued = {};
  owner.parent = nullptr;
  owner.born = platform::generation();
}

shelf::lock lock_group(shelf& home, group& owner) noexcept {
  shelf::lock lock = home.acquire();
  if (owner.born != platform::generation()) disown(owner);
  return lock;
}

void tell_waiters(shelf& home, group& owner) noexcept {
  if (std::exchange(owner.watched, false)) home.news().ring();
}

/// Runs a task that was taken from `home`, and returns with its lock held. If the task forked and
/// this is the child, where the shelf and perhaps the group are stale, returns without it.
[[gnu::noinline]] shelf::lock perform(shelf& home, group& owner, task& item,
                                      platform::nanos* took = nullptr) noexcept {
  group_thread& self = this_group_thread;
  const frame running{owner, self.running,
                      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), item.born};
  const bool skip = owner.cancelled.load();
  on_step(step::claim_task);
  self.running = &running;
  if (took != nullptr) *took = -platform::now();
  spend_listed_task(item, skip);
  if (took != nullptr) *took += platform::now();
  self.running = running.outer;

  const bool forked = running.born != platform::generation();
  if (item.error && !forked && !owner.failed.exchange(true)) {
    owner.error = std::exchange(item.error, nullptr);
    owner.cancelled.store(true);
  }
  free_listed_task(item);
  if (running.born != platform::generation()) return {};

  on_step(step::finish_task);
  platform::prefetch_for_write(&owner);
  shelf::lock lock = home.acquire();
  if (skip) owner.skipped = true;
  if (--owner.unfinished == 0) tell_waiters(home, owner);
  return lock;
}

/// Runs one task of a group that is nested in `awaited`, if it finds any.
bool help_nested(cabinet& all, const group& awaited) noexcept {
  const unsigned in_use = std::min(threads_seen.load(), tuning::shelves);
  for (unsigned step = 1; step <= in_use; ++step) {
    shelf& other = all.shelves[(awaited.home + step) % in_use];
    if (other.oldest() == nullptr) continue;
    shelf::lock lock = other.acquire();
    int looks = tuning::longest_look;
    for (group* found = other.oldest(); found != nullptr && looks-- > 0; found = found->newer) {
      if (!found->is_nested_in(awaited)) continue;
      task& item = other.take(*found, &task_deque::pop_oldest);
      other.release(lock, all.tasks);
      perform(other, *found, item);
      return true;
    }
  }
  return false;
}

/// Only speed depends on this: the thread that made `nested` can finish it alone.
void wake_waiters_above(cabinet& all, const group& nested) noexcept {
  for (group* above = nested.parent; above != nullptr; above = above->parent) {
    if (above->has_sleeper.load() && above->has_sleeper.exchange(false)) {
      all.shelves[above->home].news().ring();
    }
  }
}

/// Whether `awaited` cannot end before the calling thread has returned from a task.
bool is_inside(const group& awaited) noexcept {
  for (const frame* running = this_group_thread.running;
       running != nullptr && running->born == platform::generation(); running = running->outer) {
    if (&running->owner == &awaited || running->owner.is_nested_in(awaited)) return true;
  }
  return false;
}

/// Passes some time while other threads run the last tasks of `awaited`.
void help_or_sleep(cabinet& all, group& awaited, std::uint32_t heard) {
  bell& news = all.shelves[awaited.home].news();
  platform::nanos next_look = tuning::patience;
  const auto help = [&](platform::nanos elapsed) {
    if (elapsed < next_look) return false;
    next_look = elapsed + tuning::shelf_pause;
    return help_nested(all, awaited);
  };
  if (news.spin(heard, platform::forever, help) || help_nested(all, awaited)) return;

  if (is_inside(awaited)) {
    throw std::logic_error("parlane: wait() inside a task of the same group would never end");
  }
  all.sleepers.fetch_add(1);
  awaited.has_sleeper.store(true);
  news.sleep(heard, all.tasks.before_sleep());
  awaited.has_sleeper.store(false);
  all.sleepers.fetch_sub(1);
}

/// Returns with nothing unfinished and the lock held, or without the lock in a forked child.
shelf::lock drain(cabinet& all, group& awaited) {
  const std::uint32_t born = platform::generation();
  const helping_scope helping(all.tasks);
  shelf& home = all.shelves[awaited.home];
  shelf::lock lock = lock_group(home, awaited);
  while (lock && awaited.unfinished != 0) {
    if (!awaited.queued.empty()) {
      home.note_visit();
      task& item = home.take(awaited, &task_deque::pop_newest);
      home.release(lock, all.tasks);
      lock = perform(home, awaited, item);
    } else {
      awaited.watched = true;
      const std::uint32_t heard = home.news().listen();
      lock.unlock();
      help_or_sleep(all, awaited, heard);
      if (born == platform::generation()) lock.lock();
    }
  }
  return lock;
}

void rest(platform::nanos pause) noexcept {
  if (pause > tuning::yield_interval) return platform::nap(tuning::turn);
  for (spinner timer; timer.spin(pause);) {
  }
}

struct outcome {
  std::exception_ptr error;
  bool skipped;
  bool inherited;
};

/// Waits for the group, and makes it as new.
outcome finish(group& awaited) {
  for (;;) {
    const shelf::lock lock = drain(get_cabinet(), awaited);
    if (!lock) continue;
    // Relaxed: no task is left to see them, and the lock orders the next ones.
    awaited.failed.store(false, std::memory_order_relaxed);
    awaited.cancelled.store(false, std::memory_order_relaxed);
    awaited.needs_wait = false;
    return {std::exchange(awaited.error, nullptr), std::exchange(awaited.skipped, false),
            std::exchange(awaited.inherited, false)};
  }
}

group& group_in(detail::group_storage& storage) noexcept {
  static_assert(sizeof(group) <= sizeof storage &&
                alignof(group) <= alignof(detail::group_storage));
  return detail::object_at<group>(storage.bytes);
}

}  // namespace

void shelf::serve(errand& invitation) noexcept {
  auto& used = static_cast<ticket&>(invitation);
  auto& home = *static_cast<shelf*>(used.list);
  scheduler& tasks = *scheduler::find();
  if (tasks.hold_back(used)) return;
  turn mine(tasks, used);
  lock held = home.acquire();
  home.tickets_.take_back(used);
  std::uint32_t visits_seen = home.visits_;
  platform::nanos pause = 0;
  while (home.oldest() != nullptr && mine.admits(home.first())) {
    group& owner = *home.oldest();
    task& item = home.take(owner, &task_deque::pop_oldest);
    home.release(held, tasks);

    platform::nanos took = 0;
    held = perform(home, owner, item, &took);
    if (!held) return;
    // While a thread is busy with this shelf, short tasks are done soonest by leaving them to it.
    const bool attended = std::exchange(visits_seen, home.visits_) != home.visits_;
    pause = attended && took < tuning::worth_taking ? std::max(2 * pause, tuning::patience) : 0;
    if (pause != 0 && home.oldest() != nullptr) {
      held.unlock();
      rest(pause);
      held.lock();
    }
  }
  home.release(held, tasks);
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {
namespace detail {

void open_group(group_storage& storage) noexcept {
  core::group_thread& self = core::this_group_thread;
  if (self.number == 0) self.number = core::threads_seen.fetch_add(1) + 1;
  core::group* parent = core::group_around(
      reinterpret_cast<std::uintptr_t>(&storage),
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), self.running);
  ::new (storage.bytes) core::group((self.number - 1) % core::tuning::shelves, parent);
}

void run_in_group(group_storage& storage, const task_ops& ops, void* source, const char* name) {
  core::group& owner = core::group_in(storage);
  core::cabinet& all = core::get_cabinet();
  task& item = core::make_listed_task(all.tasks, ops, source, name);
  core::shelf& home = all.shelves[owner.home];
  platform::prefetch_for_write(&owner);
  core::shelf::lock lock = core::lock_group(home, owner);
  home.note_visit();
  home.put(owner, item);
  ++owner.unfinished;
  // Not written when a task of the group calls this, since the destructor may be reading it.
  if (!owner.needs_wait) owner.needs_wait = true;
  core::tell_waiters(home, owner);
  if (all.sleepers.load() != 0) core::wake_waiters_above(all, owner);
  home.release(lock, all.tasks);
}

bool wait_for_group(group_storage& storage) {
  const core::outcome result = core::finish(core::group_in(storage));
  if (result.inherited) core::refuse_inherited();
  if (result.error) std::rethrow_exception(result.error);
  return !result.skipped;
}

void cancel_group(group_storage& storage) noexcept {
  core::group_in(storage).cancelled.store(true);
}

bool group_is_cancelled(const group_storage& storage) noexcept {
  return core::group_in(const_cast<group_storage&>(storage)).cancelled.load();
}

void close_group(group_storage& storage) noexcept {
  core::group& owner = core::group_in(storage);
  if (owner.needs_wait && owner.born == platform::generation()) {
    // One of its tasks has called exit(). Others may still run, so the group is left as it is.
    if (core::is_inside(owner)) return;
    const core::outcome result = core::finish(owner);
    if (result.error && !result.inherited) core::report_unhandled(result.error);
  }
  owner.~group();
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
