// How a pool gets each item to a worker. README.md in this folder says why no queued item is
// forgotten, and tests/stress/models/pool.pml checks that.
#include "core/threads/pool.hpp"

#include "core/context/thread_count.hpp"
#include "core/platform/cpus.hpp"
#include "core/platform/pinning.hpp"
#include "core/platform/topology.hpp"
#include "core/threads/pool_worker.hpp"
#include "core/threads/start_hook.hpp"

namespace parlane::core {

pool::pool(worker_kind kind)
    : thread_source(kind::workers, &demand_),
      kind_(kind),
      born_(platform::generation()),
      places_(platform::topology::get().places()),
      mailboxes_(new mailbox[places_]),
      idle_(places_ + max_count, bitmap::shape_for(platform::topology::get())) {}

pool::~pool() = default;

pool::mailbox& pool::mailbox_at(int place) const noexcept {
  return place < places_ ? mailboxes_[place] : workers_[place - places_].load()->own;
}

/// Gives the item to the idle worker nearest to the place `near`. Returns false if it finds none.
bool pool::deliver(work_item& item, int near, bitmap::search how, wake site) noexcept {
  return idle_.find(std::max(near, 0), 0, places_ + limit_.load(), how, [&](int place) {
    if (!idle_.remove(place)) return false;
    mailbox_at(place).fill(item, site);
    return true;
  });
}

/// Gives the item to an idle worker, or else to a new one if the limit allows.
pool::delivery pool::deliver_or_start(work_item& item, int near) noexcept {
  if (deliver(item, near, bitmap::search::quick, wake::mailbox)) return delivery::done;
  if (alive_.load() >= limit_.load()) return delivery::no_free_worker;
  std::unique_lock<platform::mutex> lock(starting_);
  if (alive_.load() >= limit_.load()) return delivery::no_free_worker;
  // Senders trust that a pool with a worker will run their items, so the first must really exist.
  if (alive_.load() == 0) return start(&item) ? delivery::done : delivery::start_failed;

  // Later workers are sent for by earlier ones, so they start side by side, down a tree.
  worker* const record = reserve(&item, 0);
  if (record == nullptr) return delivery::start_failed;
  record->is_starting.store(true);
  count_as_alive(*record, true);
  lock.unlock();
  on_step();
  const bool has_started = start_thread(*record);
  if (!has_started) lock.lock(), count_as_alive(*record, false);
  record->is_starting.store(false);
  if (has_started) return delivery::done;
  lock.unlock();
  // Others may have queued items because the pool seemed full.
  if (queued_.load() != 0) grow_for_queue();
  return delivery::start_failed;
}

void pool::raise_limit(int threads) noexcept {
  for (int seen = limit_.load(); seen < threads;) {
    // Items that were queued under the old limit can have new workers now.
    if (limit_.compare_exchange_weak(seen, threads) && queued_.load() != 0) grow_for_queue();
  }
}

bool pool::hand_over(work_item& item, request wanted) noexcept {
  raise_limit(wanted.threads);
  // The item could reach a worker beyond the ceiling, which would queue it.
  if (limit_.load() > allowed_workers()) return false;
  return deliver_or_start(item, wanted.place) == delivery::done;
}

bool pool::try_send(work_item& item, request wanted) noexcept {
  raise_limit(wanted.threads);
  // With a placement, each lane goes to the worker with its number, and so stays on one CPU.
  const bool is_addressed =
      wanted.number != 0 && kind_ == worker_kind::loop && current_placement() != placement::none;
  if (is_addressed && send_to(wanted.number - 1, item)) return true;
  const delivery result = deliver_or_start(item, wanted.place);
  if (result == delivery::no_free_worker) enqueue(item);
  return result != delivery::start_failed;
}

/// Gives the item to worker `index`, which it starts if necessary. Returns false if that worker is
/// busy, is beyond the ceiling or cannot start.
bool pool::send_to(int index, work_item& item) noexcept {
  if (index >= allowed_workers()) return false;
  if (!is_alive(index)) {
    const std::lock_guard<platform::mutex> lock(starting_);
    if (!is_alive(index)) return start(&item, index);
  }
  const worker& target = *workers_[index].load();
  const unsigned stays = target.stays.load();
  int place = 0;
  bool is_ours = false;
  const auto is_settled = [&] {
    place = target.place.load();
    is_ours = idle_.has(place) && idle_.remove(place);
    return is_ours || target.is_in_use(stays) || !target.alive.load();
  };
  // The worker may be on its way back, so wait briefly. It may also linger in another region, so
  // then recall it through `demand_`. The sender counts as busy meanwhile, so that two workers
  // which send to each other both give up.
  if (!spinner().until(is_settled, tuning::patience)) {
    const at_work_scope taken(this_thread());
    demand_.fetch_add(1);
    spinner().until(is_settled, tuning::stuck_thread);
    demand_.fetch_sub(1);
  }
  if (is_ours) mailbox_at(place).fill(item, wake::mailbox);
  return is_ours;
}

bool pool::is_alive(int index) const noexcept {
  const worker* const record = workers_[index].load();
  return record != nullptr && record->alive.load();
}

int pool::allowed_workers() const noexcept {
  return kind_ == worker_kind::loop ? most_helpers() : max_count;
}

bool pool::is_exhausted() const noexcept {
  if (queued_.load() == 0) return alive_.load() == 0;
  for (int index = std::min(limit_.load(), allowed_workers()); index-- > 0;) {
    if (is_alive(index) && !workers_[index].load()->at_work.load()) return false;
  }
  return true;
}

bool pool::send(work_item& item, request wanted) noexcept {
  if (try_send(item, wanted)) return true;
  if (alive_.load() == 0) return false;
  enqueue(item);
  return true;
}

void pool::push(work_item& item, request wanted) noexcept {
  if (!try_send(item, wanted)) enqueue(item);
}

void pool::enqueue(work_item& item) noexcept {
  {
    const std::lock_guard<spin_lock> lock(queuing_);
    queue_.push(item);
    queued_.fetch_add(1);
    demand_.fetch_add(1);
  }
  wake_for_queue();
}

/// Makes sure that some worker will look at the queue, unless all are running items.
void pool::wake_for_queue() noexcept {
  // A worker that became idle since the sender looked may have seen the queue empty.
  if (deliver(nudge, 0, bitmap::search::thorough, wake::queued_item)) return;
  // There may be room for another worker, if one has ended since then or has failed to start.
  grow_for_queue();
}

work_item* pool::dequeue() noexcept {
  if (queued_.load() == 0) return nullptr;
  const std::lock_guard<spin_lock> lock(queuing_);
  if (queue_.empty()) return nullptr;
  queued_.fetch_sub(1);
  demand_.fetch_sub(1);
  return queue_.pop();
}

/// A worker's main function.
void pool::serve(worker& self, work_item* item) noexcept {
  self.has_begun.store(true);
  this_thread().at_work = &self.at_work;
  this_thread().stays = &self.stays;
  if (kind_ == worker_kind::loop) this_thread().loop_worker = self.index + 1;
  follow_placement(self);
  run_start_hook(kind_, self.index);
  if (item == nullptr) item = self.own.take();
  this_thread().place_is_unknown =
      this_thread().pinned == placement::none && platform::topology::get().cluster_size() < places_;
  for (;; this_thread().place_is_unknown = false) {
    follow_placement(self);
    self.index < allowed_workers() ? item->run() : sleep_beyond_ceiling(self, *item);
    // A worker empties the queue before it ends. Otherwise a new worker would be started for those
    // items, and would outlast the release.
    const bool is_ending = self.asked_to_end.load();
    item = is_ending && self.index >= allowed_workers() ? nullptr : dequeue();
    if (item == nullptr && is_ending && self.asked_to_end.exchange(false)) return;
    if (item == nullptr) item = wait_for_item(self);
  }
}

/// Pins or unpins the calling worker if the placement has changed. The placement's first CPU is
/// left for a loop's caller.
void pool::follow_placement(const worker& self) const noexcept {
  const placement wanted = kind_ == worker_kind::loop ? current_placement() : placement::none;
  if (std::exchange(this_thread().pinned, wanted) == wanted) return;
  wanted == placement::none
      ? platform::run_on_usable_cpus()
      : platform::pin_this_thread(self.index + 1, wanted == placement::spread);
}

/// A worker beyond a lowered ceiling passes its item on. It then sleeps, at no mailbox, until the
/// ceiling rises or it is asked to end.
void pool::sleep_beyond_ceiling(worker& self, work_item& item) noexcept {
  if (&item != &nudge) push(item, {0, -1});
  if (queued_.load() != 0) wake_for_queue();
  event_count::of(&ceiling_if_known)
      .await([&] { return self.index < allowed_workers() || self.asked_to_end.load(); }, 0);
}

work_item* pool::wait_for_item(worker& self) noexcept {
  int place = this_thread().pinned == placement::none ? platform::current_place() : -1;
  if (place < 0 || mailboxes_[place].occupied.exchange(true)) place = places_ + self.index;
  mailbox& box = mailbox_at(place);
  self.place.store(place);
  idle_.insert(place);
  // A sender or a release that looked before the insert has missed this worker, so check for both.
  if ((queued_.load() != 0 || self.asked_to_end.load()) && idle_.remove(place)) {
    box.item.store(&nudge);
  }

  if (!std::exchange(this_thread().skip_next_spin, false) && self.index < cpu_count() &&
      cpu_count() > 1) {
    for (spinner timer; !box.is_filled() && timer.spin(idle_spin(kind_ == worker_kind::loop));) {
    }
  }
  work_item* item = box.take();
  box.occupied.store(false, std::memory_order_release);  // Pairs with the next worker's exchange.
  return item;
}

}  // namespace parlane::core
