// Closures for callers that block until they have run, and do not help: Eigen's.
//
// A pool is a region whose helpers are posted. That is enough for an application's thread, but
// inside a loop or a task every thread that could come may be blocked in the same way. Such a
// caller therefore waits for a group of its own, which all that descend from its closure join.
#include <memory>
#include <parlane/adapters/detail.hpp>
#include <parlane/settings.hpp>

#include "core/platform/mutex.hpp"
#include "core/scheduler/region_cache.hpp"
#include "core/state/unhandled.hpp"
#include "core/sync/latch.hpp"
#include "core/tasks/dispatcher.hpp"
#include "core/tasks/group.hpp"

namespace parlane::core {
namespace {

class posted_threads final : public thread_source {
 public:
  constexpr posted_threads() noexcept : thread_source(kind::borrowed) {}

  bool send(work_item& item, request wanted) noexcept override {
    try {
      // A count includes a caller, which post() does not use.
      const scoped_threads count(std::min(wanted.threads + 1, max_count));
      post_work_item(item);
      return true;
    } catch (...) {
      return false;
    }
  }
} posted;

/// The part of a pool that a forked child makes afresh.
struct closures {
  explicit closures(int threads)
      : lanes(new task_region(posted, threads)), unattended(lanes.get()) {
    lanes->set_helpers(threads);
  }

  struct retiring {
    void operator()(region* unused) const noexcept { retire(*unused); }
  };

  std::unique_ptr<task_region, retiring> lanes;
  /// The closures of application threads, and their descendants.
  group unattended;
  /// Calls that are still queuing a closure, whose end may be the signal to destroy the pool.
  latch scheduling;
  /// Held to queue one, so that no caller counts on a thread that another is about to be refused.
  platform::mutex queuing;
};

struct owned_closure {
  std::unique_ptr<void, void (*)(void*)> state;
  void (*run)(void*);

  void operator()() noexcept {
    try {
      run(state.get());
    } catch (...) {
      report_unhandled(std::current_exception());
    }
  }
};

/// The group that a closure scheduled here joins; null if the caller must attend to it.
group* family_for(closures& pool, const thread_state& self) noexcept {
  if (self.where.in_region) return nullptr;
  if (self.task == nullptr) return &pool.unattended;
  group* const own = self.task->item.is_inherited() ? nullptr : self.task->in_group;
  return own != nullptr && own->home_region() == pool.lanes.get() ? own : nullptr;
}

void finish(group& family) noexcept {
  // Only a context's hook can have thrown.
  if (const std::exception_ptr error = family.wait().error) report_unhandled(error);
}

}  // namespace
}  // namespace parlane::core

struct parlane::detail::closure_pool {
  int threads;
  core::per_process<core::closures> own;
};

namespace parlane {
inline namespace v1 {

detail::closure_pool* detail::make_closure_pool(int threads) {
  return new closure_pool{checked_count(threads), {}};
}

void detail::destroy_closure_pool(closure_pool* pool) noexcept {
  if (core::closures* own = pool->own.find()) {
    own->scheduling.wait(core::waiter_spin());
    core::finish(own->unattended);
  }
  pool->own.destroy();
  delete pool;
}

void detail::schedule_closure(closure_pool& pool, const closure& work) {
  core::owned_closure owned{{work.state, work.destroy}, work.run};
  core::dispatcher::get();
  core::closures* own = pool.own.get(pool.threads);
  if (own == nullptr) throw std::bad_alloc();

  core::group attended(own->lanes.get());
  core::group* family = core::family_for(*own, core::this_thread());
  if (family == nullptr) family = &attended;
  auto* source = &owned;
  task& item = core::make_task(task_model<core::owned_closure, void, void>::ops, &source, nullptr,
                               task::one_owner, family);
  own->scheduling.raise();
  std::unique_lock<platform::mutex> lock(own->queuing);
  const bool has_thread = family->add(item);
  lock.unlock();
  const bool is_stranded = !has_thread && core::this_thread().task == nullptr;
  if (family == &attended || is_stranded) core::finish(*family);
  own->scheduling.lower();
}

int detail::closure_seat(const closure_pool& pool) noexcept {
  const core::closures* own = pool.own.find();
  const core::lane* seat = own != nullptr ? own->lanes->lane_of(core::this_thread()) : nullptr;
  return seat != nullptr ? seat->index - core::task_region::guest_lanes : -1;
}

}  // namespace v1
}  // namespace parlane
