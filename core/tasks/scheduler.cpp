#include "core/tasks/scheduler.hpp"

#include <cerrno>

#include <parlane/settings.hpp>
#include <parlane/tasks.hpp>
#include <stdexcept>
#include <system_error>

#include "backends/backend.hpp"
#include "core/concurrent/spares.hpp"
#include "core/per_process.hpp"
#include "core/platform/futex.hpp"
#include "core/pool/spinner.hpp"
#include "core/settings/settings.hpp"

namespace parlane::core {
namespace {

per_process<scheduler> instance;
std::atomic<bool> exit_handler_set{false};

int count_for(const task& item) noexcept {
  const int count = item.count != 0 ? item.count : decide_default_count();
  // In a single pool the task's own thread is a loop thread, and its loops need their helpers too.
  return PARLANE_SINGLE_POOL && count > 1 ? count + 1 : count;
}

/// The host's executor for a task, if there is one. post() prefers the one that runs loops.
ref<executor_state> host_for(const executor_choice* choice, route way) noexcept {
  ref<executor_state> host;
  if (way == route::loop_threads) host = executor_for(choice, executor_use::loops);
  return host ? host : executor_for(choice, executor_use::tasks);
}

thread_local bool submitting = false;

}  // namespace

scheduler& scheduler::get() {
  scheduler* self = instance.get();
  if (self == nullptr) throw std::bad_alloc();
  if (self->pool_.limit() == 0) {
    self->follow_count();
    // Set as late as can be, so that it runs before the destructors of most statics.
    if (!exit_handler_set.exchange(true)) {
      platform::on_exit([] {
        if (scheduler* last = find()) {
          last->exiting_task_.store(this_thread().task);
          last->exiting_.store(true);
        }
      });
    }
  }
  return *self;
}

scheduler* scheduler::find() noexcept { return instance.find(); }

void scheduler::follow_count() noexcept {
  // Again, if another thread changed the count meanwhile.
  while (pool_.limit() != interop_count()) pool_.set_limit(interop_count());
}

void scheduler::require_thread(route way) {
  if (executors_exist.load() &&
      (host_for(this_thread().where.executors, way) || supplied_interop_pool(true)))
    return;
  if (way == route::interop_pool && !pool_.ensure_worker()) refuse_for_want_of_a_thread();
}

std::uint32_t launch_destination(const task& item) noexcept {
  ref<executor_state> host = host_for(item.executors.get(), launch_route);
  if (!host) host = supplied_interop_pool(false);
  return host ? static_cast<std::uint32_t>(host->id) : 0;
}

bool scheduler::submit(const executor_state& host, task& item) noexcept {
  backlog& waiting = *host.backlog.get();
  // The item's share, which run_submitted() takes over.
  item.next = ref<backlog>::share(&waiting).leak();
  waiting.add_pending(1);
  const scoped_value<bool> inside(submitting, true);
  if (host.submit({&run_submitted, &item})) return true;
  ref<backlog>::adopt(&waiting);
  settle(waiting);
  return false;
}

void scheduler::run_submitted(void* submitted) {
  auto& item = *static_cast<task*>(submitted);
  const auto waiting = ref<backlog>::adopt(static_cast<backlog*>(item.next));
  // Running it inside submit could enter it under its launcher's lock.
  if (submitting) waiting->push(item);
  find()->settle(*waiting.get());
  if (submitting) return;
  for (errand* next = &item; next != nullptr; next = waiting->pop()) next->run(*next);
}

/// For a task that is no longer pending. If it was the last, the backlog must not wait for its end.
void scheduler::settle(backlog& waiting) noexcept {
  waiting.add_pending(-1);
  while (errand* stranded = waiting.pop_stranded()) pool_.push(*stranded);
}

bool scheduler::try_queue(task& item, route way) noexcept {
  const bool may_borrow = executors_exist.load();
  if (const ref<executor_state> host =
          may_borrow ? host_for(item.executors.get(), way) : ref<executor_state>()) {
    return submit(*host.get(), item);
  }
  if (way == route::loop_threads && backend::post(item, count_for(item))) return true;
  if (const ref<executor_state> host =
          may_borrow ? supplied_interop_pool(false) : ref<executor_state>()) {
    return submit(*host.get(), item);
  }
  if (!pool_.ensure_worker()) return false;
  pool_.push(item);
  return true;
}

void scheduler::queue(task& item, route way) noexcept {
  if (!try_queue(item, way)) pool_.push(item);
}

void scheduler::note_finished() noexcept {
  const std::uint32_t finished = finished_.fetch_add(1) + 1;
  if (waiters_.load() != 0 && finished == started_.load()) platform::wake_all(finished_);
}

void scheduler::wait_until_all_finished() noexcept {
  resume_held();
  waiters_.fetch_add(1);
  for (;;) {
    // In this order, equal counts mean that there was a moment with nothing unfinished.
    const std::uint32_t finished = finished_.load();
    if (finished == started_.load()) break;
    platform::sleep_on(finished_, finished, before_sleep());
  }
  waiters_.fetch_sub(1);
}

platform::nanos scheduler::before_sleep() noexcept {
  if (last_start_error() == 0) return tuning::start_check;
  // Errands may wait behind workers that are all blocked.
  pool_.rouse_if_queued();
  return tuning::start_retry;
}

bool scheduler::hold_back(task& item) noexcept {
  if (!exiting_.load() || item.made_during_exit) return false;
  const std::lock_guard<std::mutex> lock(holding_);
  if (!resumed_) held_.push(item);
  return !resumed_;
}

void scheduler::resume_held() noexcept {
  if (!serves_exit()) return;
  {
    const std::lock_guard<std::mutex> lock(holding_);
    resumed_ = true;
  }
  while (errand* item = held_.pop()) queue(static_cast<task&>(*item), launch_route);
}

void refuse_for_want_of_a_thread() {
  const int error = last_start_error();
  throw std::system_error(error != 0 ? error : EAGAIN, std::generic_category(),
                          "parlane: no thread could be started or borrowed for the task");
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

void set_num_interop_threads(int count) {
  core::store_interop_count(detail::checked_count(count));
  if (core::scheduler* tasks = core::scheduler::find()) tasks->follow_count();
}

int get_num_interop_threads() noexcept { return core::interop_count(); }

void wait_for_tasks() {
  if (core::this_thread().task != nullptr || core::this_thread().where.in_region) {
    throw std::logic_error(
        "parlane: wait_for_tasks() inside a task or a loop could wait for itself");
  }
  if (core::scheduler* tasks = core::scheduler::find()) tasks->wait_until_all_finished();
}

void release_threads() {
  backend::release_threads();
  core::release_spares();
  if (core::scheduler* tasks = core::scheduler::find()) tasks->release_idle();
}

}  // namespace v1
}  // namespace parlane
