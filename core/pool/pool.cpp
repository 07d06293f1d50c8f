#include "core/pool/pool.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "core/executors/executors.hpp"
#include "core/platform/futex.hpp"
#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"
#include "core/pool/reaper.hpp"
#include "core/pool/spinner.hpp"
#include "core/settings/settings.hpp"

namespace parlane::core {
namespace {

// A mailbox holds one of these, or the errand that the worker was handed. Null means no thread.
errand busy;
errand spinning;
errand asleep;
errand ended;
// `left_` holds this while the first worker dozes and nothing has been left for it.
errand dozing;

std::atomic<int> start_error{0};

void report_start_error(int error) noexcept {
  if (start_error.exchange(error) != 0) return;
  std::fprintf(stderr, "parlane: could not start a thread (%s); going on with the others\n",
               std::strerror(error));
}

int spinners_for(pool::purpose use) noexcept {
  const int cpus = cpu_count();
  return use == pool::purpose::loops || cpus == 1 ? cpus - 1 : cpus;
}

}  // namespace

int last_start_error() noexcept { return start_error.load(); }

struct alignas(platform::cache_line) pool::worker {
  /// Others change it only from spinning or asleep, by compare-and-swap.
  std::atomic<errand*> mailbox{nullptr};
  /// Bumped by whoever moves the mailbox out of asleep. The worker sleeps on it.
  std::atomic<std::uint32_t> alarm{0};
  /// Set by release_idle(). Whichever side clears it decides whether the worker ends.
  std::atomic<bool> asked_to_end{false};
  /// Written once.
  pool* owner = nullptr;
  int index = 0;
  /// Written by the worker: whether it runs a user's code.
  alignas(platform::cache_line) std::atomic<bool> at_work{false};
  /// The worker's own: its last errand was waiting when it finished the one before.
  bool in_stream = false;
  /// The worker's own: the queue's progress when it last took an errand or stood by.
  unsigned pops_seen = 0;
  /// Written under `starting_`.
  platform::thread thread;

  /// Moves an idle worker to `next`, and returns whether it was idle.
  bool interrupt(errand* seen, errand* next) noexcept {
    while (seen == &spinning || seen == &asleep) {
      on_step(step::hand_over);
      if (!mailbox.compare_exchange_weak(seen, next)) continue;
      if (seen == &asleep) {
        on_step(step::wake);
        alarm.fetch_add(1);
        platform::wake_all(alarm);
      }
      return true;
    }
    return false;
  }
};

pool::pool(purpose use) noexcept : purpose_(use), spinners_(spinners_for(use)) {
  static_assert(offsetof(worker, at_work) == platform::cache_line, "a hand-off touches one line");
}

void pool::set_limit(int workers) noexcept {
  limit_.store(workers);
  rouse_if_queued();
}

void pool::raise_limit(int workers) noexcept {
  for (int seen = limit_.load(); seen < workers;) {
    if (!limit_.compare_exchange_weak(seen, workers)) continue;
    rouse_if_queued();
    return;
  }
}

bool pool::hand(errand& item, int preferred) noexcept {
  if (try_hand(item, preferred)) return true;
  if (!ensure_worker()) return false;
  push(item);
  return true;
}

bool pool::try_hand(errand& item, int preferred) noexcept {
  const int workers = limit();
  bool can_start = true;
  for (int tried = 0; tried < workers; ++tried) {
    on_step(step::look_at_worker);
    const int index = (preferred + tried) % workers;
    worker* target = at(index);
    // Guessing that the preferred worker spins saves reading its line before writing it.
    errand* seen = target == nullptr ? nullptr : tried == 0 ? &spinning : target->mailbox.load();
    if (target != nullptr && target->interrupt(seen, &item)) return true;
    if (can_start && (target == nullptr || target->mailbox.load() == nullptr)) {
      if (start(index, &item)) return true;
      can_start = at(index) != nullptr && at(index)->mailbox.load() != nullptr;
    }
  }
  return false;
}

bool pool::ensure_worker() noexcept {
  return alive_.load() != 0 || start(0, nullptr) || alive_.load() != 0;
}

void pool::push(errand& item) noexcept {
  // After a failed start, errands may wait behind workers that are all blocked, so try again.
  if (queue_.push(item) || last_start_error() != 0) rouse();
}

bool pool::leave_for_dozer(errand& item) noexcept {
  errand* seen = &dozing;
  return left_.load() == seen && left_.compare_exchange_strong(seen, &item);
}

/// Ends a doze. Returns whether something had been left.
bool pool::run_left_errand() noexcept {
  errand* item = left_.exchange(nullptr);
  if (item == &dozing) return false;
  item->run(*item);
  return true;
}

/// Starts worker `index`. Returns false if that fails, or if it exists by now.
bool pool::start(int index, errand* first) noexcept {
  const std::lock_guard<std::mutex> lock(starting_);
  worker* record = at(index);
  if (record == nullptr) {
    record = new (std::nothrow) worker;
    if (record == nullptr) {
      report_start_error(ENOMEM);
      return false;
    }
    record->owner = this;
    record->index = index;
    workers_[index].store(record);
  }
  if (record->mailbox.load() != nullptr) return false;

  record->mailbox.store(first != nullptr ? first : &busy);
  const auto main = [](void* self) {
    auto& started = *static_cast<worker*>(self);
    started.owner->serve(started);
  };
  const char* name = purpose_ == purpose::loops ? "parlane-loop-" : "parlane-task-";
  if (const int error = record->thread.start(main, record, name, index, stack_size())) {
    record->mailbox.store(nullptr);
    report_start_error(error);
    return false;
  }
  alive_.fetch_add(1);
  count_workers(1);
  return true;
}

/// Makes sure that a worker will look at the queue, unless all of them are busy.
void pool::rouse() noexcept {
  for (;;) {
    int sleeper = -1;
    int vacancy = -1;
    for (int index = 0, workers = limit(); index < workers; ++index) {
      on_step(step::look_at_worker);
      const errand* seen = at(index) != nullptr ? at(index)->mailbox.load() : nullptr;
      if (seen == &spinning) return;
      if (seen == &asleep && sleeper < 0) sleeper = index;
      if (seen == nullptr && vacancy < 0) vacancy = index;
    }
    if (sleeper >= 0) {
      if (at(sleeper)->interrupt(&asleep, &spinning)) return;
    } else if (vacancy < 0 || start(vacancy, nullptr) || at(vacancy) == nullptr ||
               at(vacancy)->mailbox.load() == nullptr) {
      return;
    }
  }
}

void pool::serve(worker& self) noexcept {
  const std::uint32_t born = platform::generation();
  this_thread().at_work = &self.at_work;
  announce_worker(purpose_ == purpose::loops ? worker_kind::loop : worker_kind::task, self.index);
  errand* item = self.mailbox.load();
  if (item == &busy) item = next_errand(self);
  for (; item != nullptr; item = next_errand(self)) {
    // Others may have counted on this worker for the queue.
    rouse_if_queued();
    item->run(*item);
    platform::exit_if_forked_since(born);
  }
  self.mailbox.store(&ended);
}

/// Null if the worker is to end.
errand* pool::next_errand(worker& self) noexcept {
  for (bool waited = false;; waited = true) {
    if (may_take(self)) {
      // Asked again, or a worker could take an errand that was queued after the limit fell.
      if (errand* item = queue_.pop_if([&] { return may_take(self); })) {
        self.in_stream = !waited;
        self.pops_seen = queue_.pops();
        return item;
      }
    }
    if (!may_take(self)) rouse_if_queued();
    if (self.asked_to_end.load() && self.asked_to_end.exchange(false)) return nullptr;
    if (errand* item = idle(self)) return item;
  }
}

/// Returns an errand that was handed over, or null when there is other news.
errand* pool::idle(worker& self) noexcept {
  self.mailbox.store(&spinning);
  if (std::exchange(self.in_stream, false) && purpose_ == purpose::tasks) {
    // Taking each task as it comes would cost its launcher several cache misses.
    for (spinner pause; pause.spin(std::min(tuning::batching_pause, spin_bound()));) {
    }
  }
  for (spinner timer;;) {
    errand* seen = self.mailbox.load();
    if (seen != &spinning) return seen;
    if (has_news(self)) {
      if (stands_by(self)) {
        timer = spinner();
        continue;
      }
      if (self.mailbox.compare_exchange_strong(seen, &busy)) return nullptr;
      continue;
    }
    const bool spins = self.index < spinners_ && may_take(self);
    const bool tireless = purpose_ == purpose::loops && kept_awake();
    if (!spins || !timer.spin(tireless ? platform::forever : spin_bound())) {
      sleep(self);
      timer = spinner();
    }
  }
}

/// A task worker that would take a launcher's CPU naps instead, for as long as the others empty the
/// queue faster than its help could.
bool pool::stands_by(worker& self) noexcept {
  if (purpose_ != purpose::tasks || self.index == 0 || self.index < cpu_count() - 1 ||
      self.asked_to_end.load()) {
    return false;
  }
  const unsigned before = queue_.pops();
  // It took the last task itself, so the others may be the ones without a CPU.
  if (before == self.pops_seen) return false;
  for (spinner watch; watch.spin(tuning::batching_pause * 2);) {
  }
  const unsigned after = queue_.pops();
  const bool drained = queue_.empty();
  if (!drained && after - before <= 2 * static_cast<unsigned>(self.index)) return false;
  // One task that another worker took is no reason to be away when a second comes.
  if (!drained || after - self.pops_seen > 1) platform::nap(tuning::reserve_delay);
  self.pops_seen = after;
  return true;
}

void pool::sleep(worker& self) noexcept {
  errand* seen = &spinning;
  on_step(step::fall_asleep);
  if (!self.mailbox.compare_exchange_strong(seen, &asleep)) return;
  // Whoever brought news before the swap saw this worker spin, and woke nobody.
  seen = &asleep;
  if (has_news(self) && self.mailbox.compare_exchange_strong(seen, &spinning)) return;
  if (!may_take(self)) rouse_if_queued();
  const bool may_doze = purpose_ == purpose::loops && self.index == 0;
  for (int dozes = may_doze ? tuning::dozes : 0;;) {
    const std::uint32_t alarm = self.alarm.load();
    if (self.mailbox.load() != &asleep) return;
    on_step(step::fall_asleep);
    if (dozes == 0) {
      platform::sleep_on(self.alarm, alarm);
    } else {
      left_.store(&dozing);
      platform::sleep_on(self.alarm, alarm, tuning::doze);
      dozes = run_left_errand() ? tuning::dozes : dozes - 1;
    }
  }
}

bool pool::may_take(const worker& self) const noexcept { return self.index < limit(); }

bool pool::has_news(const worker& self) const noexcept {
  return self.asked_to_end.load() || (!queue_.empty() && may_take(self));
}

void pool::release_idle() noexcept {
  const std::lock_guard<std::mutex> lock(releasing_);
  for (int index = 0; index < max_count; ++index) {
    if (worker* target = at(index)) retire(*target);
  }
}

void pool::retire(worker& target) noexcept {
  {
    // Waits for a start that is under way, which may yet fail.
    const std::lock_guard<std::mutex> lock(starting_);
    if (target.mailbox.load() == nullptr) return;
  }
  target.asked_to_end.store(true);
  target.interrupt(&asleep, &spinning);

  // A worker may be on its way back from a loop, so wait for it. One that is at work, or that other
  // threads keep giving errands, is not idle.
  const platform::nanos deadline = platform::exact_now() + platform::second;
  for (spinner timer; target.asked_to_end.load();) {
    const bool in_use = target.at_work.load() || this_thread().at_work == &target.at_work;
    if ((in_use || platform::exact_now() > deadline) && target.asked_to_end.exchange(false)) return;
    if (!timer.spin(tuning::yield_interval)) platform::nap(tuning::yield_interval);
  }

  target.thread.join();
  {
    const std::lock_guard<std::mutex> lock(starting_);
    target.mailbox.store(nullptr);
    alive_.fetch_sub(1);
    count_workers(-1);
  }
  rouse_if_queued();
}

}  // namespace parlane::core
