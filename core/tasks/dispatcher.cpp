#include "core/tasks/dispatcher.hpp"

#include <parlane/tasks.hpp>
#include <stdexcept>

#include "core/platform/mutex.hpp"
#include "core/tasks/exit.hpp"
#include "core/tasks/hosted_tasks.hpp"

namespace parlane::core {
namespace {

pool& required_pool() {
  pool* own = interop_pool();
  if (own == nullptr) throw std::bad_alloc();
  return *own;
}

bool goes_to_loop_threads(route way) noexcept { return way == route::post || PARLANE_SINGLE_POOL; }

/// post() prefers the executor that runs loops.
ref<executor_state> chosen_host(const executor_choice* choice, route way) noexcept {
  ref<executor_state> host;
  if (goes_to_loop_threads(way)) host = executor_for(choice, executor_use::loops);
  return host ? host : executor_for(choice, executor_use::tasks);
}

}  // namespace

per_process<dispatcher> dispatcher::instance_;

dispatcher::dispatcher()
    : thread_source(PARLANE_SINGLE_POOL ? kind::borrowed : kind::workers, required_pool().demand),
      pool_(required_pool()),
      own_region(*this, max_count) {}

dispatcher& dispatcher::prepare() {
  dispatcher* self = instance_.get();
  if (self == nullptr) throw std::bad_alloc();
  self->follow_count();
  watch_for_exit();
  return *self;
}

void dispatcher::follow_count(int at_least) {
  const std::lock_guard<platform::mutex> lock(resizing_);
  // A single pool follows the largest count ever asked for, as the loop threads do.
  if (PARLANE_SINGLE_POOL) at_least = std::max(at_least, own_region.helpers());
  own_region.set_helpers(std::max(interop_count(), at_least));
  is_sized_.store(true);
}

bool dispatcher::send(work_item& item, request wanted) noexcept {
  if (!platform::has_threads()) return false;
  if (!PARLANE_SINGLE_POOL) return pool_.push(item, {wanted.threads, wanted.place}), true;
  const position& where = this_thread().where;
  const int chosen = where.count_was_chosen ? where.lanes.count : 0;
  send_to_loop_threads(borrow_loop_threads(chosen), item, wanted.place);
  return true;
}

bool dispatcher::run_queued_task() noexcept { return own_region.run_one() || posts_.run_one(); }

bool dispatcher::stand_in(const void* object, platform::nanos timeout,
                          function_ref<bool()> ready) noexcept {
  const platform::nanos start = platform::exact_now();
  for (platform::nanos left = timeout;;) {
    // Nothing wakes this thread when another queues a task, so it sleeps for a short time only.
    if (!run_queued_task() && left > 0) sleep(object, std::min(left, tuning::start_retry), ready);
    if (ready()) return true;
    left = timeout - (platform::exact_now() - start);
    if (left <= 0) return false;
  }
}

void dispatcher::watch_from_event_loop(platform::nanos delay) noexcept {
  if (is_watched_.load() || is_watched_.exchange(true)) return;
  const auto look = [](void* self) {
    auto& tasks = *static_cast<dispatcher*>(self);
    const bool is_alone = !platform::has_threads();
    // Tasks that keep launching others must leave the event loop its turns.
    const platform::nanos end = platform::now() + tuning::longest_loan;
    while (is_alone && tasks.run_queued_task() && platform::now() < end) {
    }
    tasks.is_watched_.store(false);
    if (tasks.unfinished.size() != 0)
      tasks.watch_from_event_loop(is_alone ? 0 : tuning::start_retry);
  };
  platform::call_from_event_loop(look, this, delay);
}

void dispatcher::require_thread(route way) {
  if (platform::has_event_loop) watch_from_event_loop(0);
  const bool is_plain = !executors_exist.load() && !goes_to_loop_threads(way);
  if (is_plain && last_start_error() == 0 && pool_.has_worker()) return;
  const position& where = this_thread().where;
  if (executors_exist.load() &&
      (chosen_host(where.executors, way) || supplied_interop_pool(where.executors, true))) {
    return;
  }
  if (!platform::has_threads()) return;
  pool::retry_starts();
  if (goes_to_loop_threads(way)) {
    const loan lent = borrow_loop_threads(where.count_was_chosen ? where.lanes.count : 0);
    if (PARLANE_SINGLE_POOL && lent.threads - 1 > own_region.helpers())
      follow_count(lent.threads - 1);
    const bool is_own = lent.source != nullptr && lent.source->threads_are == kind::workers;
    if (is_own ? static_cast<pool*>(lent.source)->ensure_worker() : lent.source != nullptr) return;
  }
  if (!pool_.ensure_worker()) refuse_task();
}

ref<executor_state> dispatcher::host_for(const launched_task& item, route way) noexcept {
  if (!executors_exist.load()) return {};
  if (ref<executor_state> host = chosen_host(item.executors.get(), way)) return host;
  if (goes_to_loop_threads(way) && borrow_loop_threads(item.count).source != nullptr) return {};
  return supplied_interop_pool(item.executors.get(), false);
}

bool dispatcher::try_submit(launched_task& item, route way) noexcept {
  if (const ref<executor_state> host = host_for(item, way)) return send_to_host(*host.get(), item);
  const bool is_posted = way == route::post && platform::has_threads();
  task_region* const posted = is_posted ? posts_.region_for(item.count) : nullptr;
  (posted != nullptr ? *posted : own_region).queue(item);
  return true;
}

void dispatcher::submit(launched_task& item) noexcept {
  if ((item.state.load() & launched_task::claimed) != 0) return item.release();
  // The task must follow what this thread has run, such as the task before it in a stream.
  item.note_leaving();
  if (!try_submit(item, route::launch)) own_region.queue(item);
}

void dispatcher::submit_to(executor_state& host, launched_task& item) noexcept {
  if (!send_to_host(host, item)) own_region.queue(item);
}

bool dispatcher::take_back(launched_task& item) noexcept {
  if (!item.claim()) return false;
  if (own_region.unqueue(item)) item.release();
  return true;
}

void refuse_task() {
  throw_start_error("parlane: no thread could be started or borrowed for the task");
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

void set_num_interop_threads(int count) {
  core::store_interop_count(detail::checked_count(count));
  if (core::dispatcher* tasks = core::dispatcher::find()) tasks->follow_count();
}

int get_num_interop_threads() noexcept { return core::interop_count(); }

void wait_for_tasks() {
  if (core::this_thread().task != nullptr || core::this_thread().where.in_region) {
    throw std::logic_error(
        "parlane: wait_for_tasks() inside a task or a loop could wait for itself");
  }
  core::dispatcher* tasks = core::dispatcher::find();
  if (tasks == nullptr) return;
  core::task_counter& unfinished = tasks->unfinished;
  unfinished.waiters.fetch_add(1);
  tasks->block(&unfinished, platform::forever, true, [&] { return unfinished.size() == 0; });
  unfinished.waiters.fetch_sub(1);
}

}  // namespace v1
}  // namespace parlane
