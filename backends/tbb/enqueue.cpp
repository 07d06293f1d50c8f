#include "backends/tbb/enqueue.hpp"

#include <oneapi/tbb/cache_aligned_allocator.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/version.h>

#include <memory>
#include <new>
#include <utility>

#include "backends/tbb/arenas.hpp"
#include "core/context/thread_state.hpp"
#include "core/platform/cpu.hpp"
#include "core/platform/per_process.hpp"

namespace parlane::backend {

alignas(platform::cache_line) std::atomic<int> waiting_items{0};
alignas(platform::cache_line) std::atomic<bool> runtime_has_failed{false};

namespace {

/// The context of the item that this thread is running.
thread_local tbb::task_group_context* items_context = nullptr;

/// One item may serve many loops. A body that cancelled the context in one of them must not cancel
/// the oneTBB algorithms in the next.
void renew_context() noexcept {
  if (items_context->is_group_execution_cancelled()) items_context->reset();
}

/// Runs the item under a context of its own, because a body may cancel the current context. It also
/// runs in isolation, so that a body which waits in oneTBB picks up none of the host's tasks. They
/// may need a lock that the caller holds.
void run_isolated(core::work_item& item) noexcept {
  bool has_run = false;
  try {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    const core::scoped_value<tbb::task_group_context*> current(items_context, &context);
    const core::scoped_value<void (*)() noexcept> hook(core::this_thread().before_helping,
                                                       &renew_context);
    const auto run = [&](int /*only*/) { has_run = true, item.run(); };
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(0, 1, run, tbb::simple_partitioner(), context); });
  } catch (...) {
    // oneTBB has run out of memory. The item must run all the same.
  }
  if (!has_run) item.run();
}

/// When enqueuing throws, the task may be in the queue or not: oneTBB can fail to allocate before
/// it queues the task, or to start a worker afterwards. So the sender and the task share a ticket,
/// and the first to claim it gets the item.
class ticket {
 public:
  explicit ticket(core::work_item& item) noexcept : item_(&item) { waiting_items.fetch_add(1); }

  /// Null if the item has been claimed already.
  core::work_item* claim() noexcept {
    core::work_item* const item = item_.exchange(nullptr);
    if (item != nullptr) waiting_items.fetch_sub(1);
    return item;
  }

 private:
  std::atomic<core::work_item*> item_;
};

/// Every item that was sent must run, but oneTBB destroys a task without calling it if the task's
/// context has been cancelled. So this function object runs its item when it is called, or else
/// when it is destroyed.
class delivery {
 public:
  delivery(std::shared_ptr<ticket> item, const void* private_identity) noexcept
      : ticket_(std::move(item)), private_identity_(private_identity) {}
  delivery(delivery&&) noexcept = default;
  ~delivery() {
    if (ticket_) (*this)();
  }

  void operator()() const noexcept {
    core::work_item* const item = ticket_->claim();
    if (item == nullptr) return;
    const helping_scope helping(private_identity_);
    run_isolated(*item);
  }

 private:
  std::shared_ptr<ticket> ticket_;
  const void* private_identity_;
};

/// A function that is enqueued by itself gets the arena's context, and oneTBB aborts if any task
/// has cancelled that. So deliveries belong to this group, which has a context of its own.
///
/// Nobody waits for the group, and it is never destroyed, since its destructor would wait. It holds
/// no arena, so it does not make tbb::finalize() fail.
struct delivery_group {
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group tasks{context};
};

core::per_process<delivery_group> deliveries;

#if TBB_VERSION_MAJOR != 2022 || TBB_VERSION_MINOR >= 3

void enqueue_in_group(delivery&& work, delivery_group& group, tbb::task_arena& into) {
  into.enqueue(group.tasks.defer(std::move(work)));
}

#else

/// In oneTBB 2022.0 to 2022.2, a deferred task points to a counter in the arena of the thread that
/// deferred it, and the counter is freed with that arena. So a task that outlives its sender's
/// thread writes to freed memory. These three releases get a task that has no such counter, which
/// only oneTBB's private interface can make.
void enqueue_in_group(delivery&& work, delivery_group& group, tbb::task_arena& into) {
  namespace internal = tbb::detail::d1;
  struct uncounted_task final : internal::task {
    uncounted_task(delivery&& moved, internal::small_object_allocator& from)
        : work(std::move(moved)), allocator(from) {}
    task* execute(internal::execution_data& data) override { return work(), cancel(data); }
    task* cancel(internal::execution_data& data) override {
      allocator.delete_object(this, data);
      return nullptr;
    }

    delivery work;
    internal::small_object_allocator allocator;
  };
  internal::small_object_allocator allocator;
  auto* const task = allocator.new_object<uncounted_task>(std::move(work), allocator);
  tbb::detail::r1::enqueue(*task, group.context, &into);
}

#endif

}  // namespace

bool enqueue(core::work_item& item, tbb::task_arena& into, const void* private_identity) {
  delivery_group* const group = deliveries.get();
  if (group == nullptr) return false;
  // The ticket comes from oneTBB's heap, as the task does, so a warm loop calls no operator new.
  const auto shared = std::allocate_shared<ticket>(tbb::cache_aligned_allocator<ticket>(), item);
  // Declared outside the try block, so that after a failure it is destroyed with nothing to run.
  delivery work(shared, private_identity);
  try {
    enqueue_in_group(std::move(work), *group, into);
    return true;
  } catch (...) {
    runtime_has_failed.store(true);
    return shared->claim() == nullptr;
  }
}

}  // namespace parlane::backend
