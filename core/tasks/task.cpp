// The life of a task: making, running, waiting for and freeing it.
#include "core/tasks/task.hpp"

#include <algorithm>
#include <new>
#include <stdexcept>

#include "core/platform/futex.hpp"
#include "core/platform/process.hpp"
#include "core/pool/spinner.hpp"
#include "core/settings/settings.hpp"
#include "core/steps.hpp"
#include "core/tasks/block_cache.hpp"
#include "core/tasks/scheduler.hpp"
#include "core/trace/observers.hpp"

namespace parlane::core {
namespace {

constexpr std::size_t round_up(std::size_t size, std::size_t align) noexcept {
  return (size + align - 1) & ~(align - 1);
}

std::size_t payload_offset(const detail::task_ops& ops) noexcept {
  return round_up(sizeof(task), ops.align);
}

std::size_t context_offset(const detail::task_ops& ops) noexcept {
  return round_up(payload_offset(ops) + ops.size, alignof(context_state));
}

void* payload_of(task& item) noexcept {
  return reinterpret_cast<char*>(&item) + payload_offset(*item.ops);
}

context_state* context_of(task& item) noexcept {
  return reinterpret_cast<context_state*>(reinterpret_cast<char*>(&item) +
                                          context_offset(*item.ops));
}

block_cache small_blocks;

task* allocate(const detail::task_ops& ops, context_set contexts, bool recycle) {
  const std::size_t size =
      contexts == 0 ? payload_offset(ops) + ops.size
                    : context_offset(ops) + platform::bit_count(contexts) * sizeof(context_state);
  const bool over_aligned = ops.align > alignof(std::max_align_t);
  const bool small = recycle && !over_aligned && size <= block_cache::block_size;
  task* item = ::new (over_aligned ? ::operator new (size, std::align_val_t{ops.align})
                      : small      ? small_blocks.allocate()
                                   : ::operator new(size)) task;
  item->ops = &ops;
  item->is_small = small;
  if (over_aligned)
    item->align_log2 = static_cast<std::uint8_t>(platform::bit_width(ops.align) - 1);
  return item;
}

void free_task(task& item) noexcept {
  const bool small = item.is_small;
  const int align_log2 = item.align_log2;
  item.~task();
  if (small) {
    small_blocks.free(&item);
  } else if (align_log2 != 0) {
    ::operator delete (&item, std::align_val_t{std::size_t{1} << align_log2});
  } else {
    ::operator delete(&item);
  }
}

void release(task& item) noexcept {
  if (item.state.fetch_sub(task::one_owner) < 2 * task::one_owner) free_task(item);
}

/// Destroys what a task needs only in order to run.
void discard_inputs(task& item) noexcept {
  item.ops->destroy_callable(payload_of(item));
  if (item.contexts != 0) destroy_contexts(context_of(item), item.contexts);
}

task& make_task(const scheduler& tasks, const detail::task_ops& ops, void* source,
                std::uint32_t state) {
  const context_set contexts = registered_contexts();
  // A listed task has no owners. It mostly ends on the thread that made it, where malloc's own
  // cache beats one that all threads share.
  task* item = allocate(ops, contexts, state != 0);
  try {
    if (contexts != 0) {
      item->contexts = static_cast<std::uint8_t>(capture_contexts(contexts, context_of(*item)));
    }
    ops.construct(payload_of(*item), source);
  } catch (...) {
    destroy_contexts(context_of(*item), item->contexts);
    free_task(*item);
    throw;
  }
  item->run = &run_queued;
  item->state.store(state, std::memory_order_relaxed);  // Published by the queue.
  item->born = platform::generation();
  item->fp_mode = platform::fp_mode::current();
  const position& launcher = this_thread().where;
  item->count = static_cast<std::uint16_t>(launcher.lanes.count);
  item->executors = ref<executor_choice>::share(launcher.executors);
  item->made_during_exit = tasks.serves_exit();

  return *item;
}

task& start_task(const detail::task_ops& ops, void* source, const char* name, std::uint32_t state,
                 route way) {
  scheduler& tasks = scheduler::get();
  // Before the callable is moved, so that the user still has it if this throws.
  tasks.require_thread(way);
  task& item = make_task(tasks, ops, source, state);
  item.name = name;
  tasks.note_started();
  if (!tasks.try_queue(item, way)) {
    discard_inputs(item);
    free_task(item);
    tasks.note_finished();
    refuse_for_want_of_a_thread();
  }
  return item;
}

bool is_done(const task& item) noexcept { return (item.state.load() & task::done) != 0; }

/// Made before a fork, so no thread of this process will run it.
bool is_inherited(const task& item) noexcept { return item.born != platform::generation(); }

bool claim(task& item) noexcept {
  on_step(step::claim_task);
  return (item.state.load() & task::claimed) == 0 &&
         (item.state.fetch_or(task::claimed) & task::claimed) == 0;
}

void dispose_of_outcome(task& item) noexcept {
  if (item.has_result) item.ops->destroy_result(payload_of(item));
  if (item.error) report_unhandled(std::exchange(item.error, nullptr));
}

void drop(task& item) noexcept {
  // One step instead of two, in the usual case of a task that has yet to finish.
  std::uint32_t seen = item.state.load();
  if ((seen & task::done) == 0 && seen >= 2 * task::one_owner &&
      item.state.compare_exchange_strong(seen, (seen | task::dropped) - task::one_owner)) {
    return;
  }
  if ((item.state.fetch_or(task::dropped) & task::done) != 0) dispose_of_outcome(item);
  release(item);
}

void queue_continuation(task& next) noexcept {
  if ((next.state.load() & task::claimed) != 0 || is_inherited(next)) {
    release(next);
  } else {
    scheduler::find()->queue(next, launch_route);
  }
}

void compute_outcome(task& item, thread_state& self) noexcept {
  position start;
  start.lanes.count = item.count;
  start.executors = item.executors.get();
  const scoped_value<position> outside_loops(self.where, start);
  const platform::fp_guard fp(item.fp_mode);
  task* const before = item.antecedent;
  if (before != nullptr && is_done(*before) && before->error) {
    item.error = std::exchange(before->error, nullptr);
    return;
  }
  item.error = run_in_context(context_of(item), item.contexts, [&] {
    if (before != nullptr && !is_done(*before)) refuse_inherited();
    item.ops->run(payload_of(item), before != nullptr ? payload_of(*before) : nullptr);
    item.has_result = true;
  });
}

void compute_and_observe(task& item, thread_state& self) noexcept {
  if (!is_observed()) return compute_outcome(item, self);
  const observed_activity observed(activity_kind::task, item.name, 0, 0);
  compute_outcome(item, self);
}

/// Runs a task that this thread has claimed and owns.
void execute(task& item) noexcept {
  thread_state& self = this_thread();
  const scoped_value<const task*> in_task(self.task, &item);
  {
    const at_work_scope at_work(self);
    compute_and_observe(item, self);
    discard_inputs(item);
    if (item.antecedent != nullptr) drop(*item.antecedent);
  }
  on_step(step::finish_task);
  const std::uint32_t before = item.state.fetch_or(task::done);
  if ((before & task::has_sleeper) != 0) platform::wake_all(item.state);
  if ((before & task::dropped) != 0) dispose_of_outcome(item);
  if ((before & task::continued) != 0) queue_continuation(*item.continuation);
  if (!is_inherited(item)) scheduler::find()->note_finished();
}

/// Waits without running anything, and returns whether the task is done or never will be.
bool block(task& item, platform::nanos timeout) noexcept {
  if (is_done(item) || is_inherited(item)) return true;
  scheduler::find()->resume_held();
  if (timeout == 0) return false;

  const platform::nanos start = platform::exact_now();
  const platform::nanos spin = cpu_count() > 1 ? std::min(spin_bound(), timeout) : 0;
  for (spinner timer; timer.spin(spin);) {
    if (is_done(item)) return true;
  }
  for (;;) {
    const std::uint32_t state = item.state.fetch_or(task::has_sleeper) | task::has_sleeper;
    if ((state & task::done) != 0) return true;
    const platform::nanos left =
        timeout == platform::forever ? timeout : timeout - (platform::exact_now() - start);
    if (left <= 0) return false;
    platform::sleep_on(item.state, state, std::min(left, scheduler::find()->before_sleep()));
  }
}

/// Claims `wanted` and its unstarted ancestors, newest first, and runs them oldest first. A claimed
/// task keeps its antecedent alive, which makes the walk safe.
void run_or_wait(task& wanted) noexcept {
  if (!is_inherited(wanted) && claim(wanted)) {
    const aten_count_keeper keeper;
    task* oldest = &wanted;
    while (oldest->antecedent != nullptr && !is_inherited(*oldest->antecedent) &&
           claim(*oldest->antecedent)) {
      oldest = oldest->antecedent;
    }
    if (oldest->antecedent != nullptr) block(*oldest->antecedent, platform::forever);
    for (; oldest != &wanted; oldest = oldest->continuation) execute(*oldest);
    execute(wanted);
  }
  block(wanted, platform::forever);
}

task& checked(task* handle) {
  if (handle == nullptr) {
    throw std::logic_error("parlane: the future is empty, moved from or consumed");
  }
  return *handle;
}

}  // namespace

void refuse_inherited() {
  throw std::runtime_error("parlane: this task was launched before fork() and runs in the parent");
}

task& make_listed_task(scheduler& tasks, const detail::task_ops& ops, void* source,
                       const char* name) {
  tasks.require_thread(launch_route);
  task& item = make_task(tasks, ops, source, 0);
  item.name = name;
  if (executors_exist.load()) item.destination = launch_destination(item);
  return item;
}

void spend_listed_task(task& item, bool skip) noexcept {
  thread_state& self = this_thread();
  const scoped_value<const task*> in_task(self.task, &item);
  const at_work_scope at_work(self);
  if (!skip) compute_and_observe(item, self);
  discard_inputs(item);
  // This may be the last share in a host's executor, and the task may be freed under a lock.
  item.executors = {};
}

void free_listed_task(task& item) noexcept { free_task(item); }

void run_queued(errand& item) noexcept {
  auto& queued = static_cast<task&>(item);
  const std::uint32_t born = platform::generation();
  if (scheduler::find()->hold_back(queued)) return;
  if (claim(queued)) execute(queued);
  release(queued);
  platform::exit_if_forked_since(born);
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {
namespace detail {

task* launch_task(const task_ops& ops, void* source, const char* name) {
  return &core::start_task(ops, source, name, 2 * task::one_owner, core::launch_route);
}

void post_task(const task_ops& ops, void* source, const char* name) {
  core::start_task(ops, source, name, task::one_owner | task::dropped, core::route::loop_threads);
}

task* continue_task(task* antecedent, const task_ops& ops, void* source) {
  task& before = core::checked(antecedent);
  core::scheduler& tasks = core::scheduler::get();
  tasks.require_thread(core::launch_route);
  task& item = core::make_task(tasks, ops, source, 2 * task::one_owner);
  tasks.note_started();
  item.antecedent = &before;
  before.continuation = &item;
  core::on_step(core::step::continue_task);
  const bool inherited = core::is_inherited(before);
  if (inherited || (before.state.fetch_or(task::continued) & task::done) != 0) {
    tasks.queue(item, core::launch_route);
  }
  return &item;
}

void wait_task(task* handle) { core::run_or_wait(core::checked(handle)); }

bool wait_task_for(task* handle, std::int64_t nanoseconds) {
  return core::block(core::checked(handle), nanoseconds);
}

void* collect_task(task* handle) {
  task& item = core::checked(handle);
  core::run_or_wait(item);
  if (!core::is_done(item)) core::refuse_inherited();
  if (item.error) std::rethrow_exception(std::exchange(item.error, nullptr));
  return core::payload_of(item);
}

void drop_task(task* handle) noexcept { core::drop(*handle); }

}  // namespace detail
}  // namespace v1
}  // namespace parlane
