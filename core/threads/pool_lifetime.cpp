// How the process's pools are made, and how they start and end their workers.
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>

#include "core/context/thread_count.hpp"
#include "core/platform/per_process.hpp"
#include "core/platform/quiet_io.hpp"
#include "core/threads/pool_worker.hpp"
#include "core/threads/reaper.hpp"

namespace parlane::core {
namespace {

per_process<pool> loop_pool;
std::atomic<pool*> newest_pool{nullptr};
std::atomic<int> start_error{0};

/// Records the error, and warns the first time only.
void report_start_error(int error) noexcept {
  if (start_error.exchange(error) != 0) return;
  const platform::quiet_io printing;
  std::fprintf(stderr, "parlane: could not start a thread (%s); going on with the others\n",
               std::strerror(error));
}

}  // namespace

int last_start_error() noexcept { return start_error.load(); }

void throw_start_error(const char* what) {
  const int error = last_start_error();
  throw std::system_error(error != 0 ? error : EAGAIN, std::generic_category(), what);
}

loan borrow_workers(int count) noexcept {
  pool* const workers = loop_pool.get(worker_kind::loop);
  return {workers, workers != nullptr ? count : 1, current_placement() != placement::none};
}

pool* interop_pool() noexcept {
  static per_process<pool> instance;
  return instance.get(worker_kind::task);
}

/// Visits the pools that have tried to start a worker. A forked child skips its parent's pools.
template <class Visit>
void pool::for_each_pool(Visit visit) noexcept {
  for (pool* each = newest_pool.load(); each != nullptr; each = each->older_pool_) {
    if (each->born_ == platform::generation()) visit(*each);
  }
}

bool pool::ensure_worker() noexcept {
  if (alive_.load() != 0) return true;
  const std::lock_guard<platform::mutex> lock(starting_);
  for (int none = 0; !limit_.compare_exchange_weak(none, 1) && none == 0;) {
  }
  if (alive_.load() != 0) return true;
  if (!start(nullptr)) return false;
  // Worker 0 counts as idle at once, so that the next item does not start another worker.
  idle_.insert(places_);
  if (queued_.load() != 0) deliver(nudge, 0, bitmap::search::thorough, wake::queued_item);
  return true;
}

/// Starts a worker for each queued item, as far as the limit allows. Returns false if a start
/// fails.
bool pool::grow_for_queue() noexcept {
  if (alive_.load() >= limit_.load() && !stalled_.load()) return true;
  const std::lock_guard<platform::mutex> lock(starting_);
  bool has_started = true;
  for (int missing = queued_.load(); has_started && missing > 0; --missing) {
    has_started = alive_.load() >= limit_.load() || start(&nudge);
  }
  if (!stalled_.exchange(!has_started) && !has_started) {
    event_count::notify_everyone(wake::failed_start);
  }
  return has_started;
}

bool pool::retry_starts() noexcept {
  bool any = false;
  if (last_start_error() == 0) return any;
  for_each_pool([&](pool& each) { any = (each.stalled_.load() && !each.grow_for_queue()) || any; });
  return any;
}

/// Starts the first worker from `index` on that is not alive. The caller must hold `starting_`, and
/// there must be room below the limit. If `first` is null, the worker waits at its own mailbox.
bool pool::start(work_item* first, int index) noexcept {
  worker* const record = reserve(first, index);
  if (record == nullptr || !start_thread(*record)) return false;
  count_as_alive(*record, true);
  return true;
}

/// The first step of start(): fills in the worker's record. Returns null if memory has run out.
pool::worker* pool::reserve(work_item* first, int index) noexcept {
  if (!is_listed_.exchange(true)) {
    older_pool_ = newest_pool.load();
    while (!newest_pool.compare_exchange_weak(older_pool_, this)) {
    }
  }
  // Other starters wait meanwhile, so it does not read the record of every worker.
  while (is_alive(all_alive_below_)) ++all_alive_below_;
  for (index = std::max(index, all_alive_below_); is_alive(index);) ++index;
  for (int each = all_alive_below_;
       each <= index && (each == 0 || workers_[each - 1].load() != nullptr); ++each) {
    if (workers_[each].load() == nullptr) workers_[each].store(new (std::nothrow) worker);
  }
  worker* const record = workers_[index].load();
  if (record == nullptr) return report_start_error(ENOMEM), nullptr;
  record->owner = this;
  record->index = index;
  record->first = first;
  record->has_begun.store(false);
  record->place.store(places_ + index);
  return record;
}

bool pool::start_thread(worker& record) const noexcept {
  const auto main = [](void* self) {
    auto& started = *static_cast<worker*>(self);
    started.owner->serve(started, started.first);
  };
  const char* name = kind_ == worker_kind::loop ? "parlane-loop-" : "parlane-task-";
  const int error = record.thread.start(main, &record, name, record.index, stack_size());
  if (error != 0) report_start_error(error);
  return error == 0;
}

/// The caller must hold `starting_`.
void pool::count_as_alive(worker& record, bool is_alive) noexcept {
  record.alive.store(is_alive);
  if (!is_alive) all_alive_below_ = std::min(all_alive_below_, record.index);
  alive_.fetch_add(is_alive ? 1 : -1);
  count_workers(is_alive ? 1 : -1);
}

void pool::release_idle_workers() noexcept {
  // Spares that run Eigen's closures watch the loop pool's demand, so raise that for all the pools.
  pool* const loops = loop_pool.find();
  if (loops != nullptr) loops->demand_.fetch_add(1);
  for_each_pool([](pool& each) { each.release_idle(); });
  if (loops != nullptr) loops->demand_.fetch_sub(1);
}

void pool::release_idle() noexcept {
  const std::lock_guard<platform::mutex> lock(releasing_);
  demand_.fetch_add(1);
  for (int index = 0; index < max_count && workers_[index].load() != nullptr; ++index) {
    join_if_idle(*workers_[index].load());
  }
  demand_.fetch_sub(1);
}

/// Asks a worker to end and joins it, unless it turns out to be busy.
void pool::join_if_idle(worker& target) noexcept {
  // It waits out a start that is under way, which may yet fail.
  for (;; platform::nap(tuning::yield_interval)) {
    const std::lock_guard<platform::mutex> lock(starting_);
    if (!target.alive.load()) return;
    // The worker may be unable to begin until this thread returns.
    const bool is_prompt = platform::new_threads() == platform::thread_supply::prompt;
    if (!is_prompt && !target.has_begun.load()) return;
    if (!target.is_starting.load()) break;
  }
  const unsigned stays = target.stays.load();
  target.asked_to_end.store(true);
  const int place = target.place.load();
  if (idle_.remove(place)) mailbox_at(place).fill(nudge, wake::retiring_worker);
  event_count::of(&ceiling_if_known).notify(wake::retiring_worker);

  // The worker may be on its way back from a loop, or may begin another body. This thread polls to
  // see which, because a notification from the worker would cost every loop a fence.
  for (spinner timer; target.asked_to_end.load();) {
    const bool in_use = target.is_in_use(stays) || this_thread().at_work == &target.at_work;
    if (in_use && target.asked_to_end.exchange(false)) return;
    if (!timer.spin(tuning::yield_interval)) platform::nap(tuning::yield_interval);
  }

  target.thread.join();
  {
    const std::lock_guard<platform::mutex> lock(starting_);
    count_as_alive(target, false);
  }
  if (queued_.load() != 0 && delivers(wake::after_retiring)) grow_for_queue();
}

}  // namespace parlane::core

void parlane::set_placement(placement where) {
  if (where < placement::none || where > placement::spread) {
    throw std::invalid_argument("parlane: " + std::to_string(static_cast<int>(where)) +
                                " is not a placement");
  }
  // Workers that linger in a lane would run the next loop on their old CPUs, so end them. Busy
  // workers adopt the placement at their next item.
  if (core::store_placement(where)) core::pool::release_idle_workers();
}
