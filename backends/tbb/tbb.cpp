// Lends oneTBB's workers, through an arena that the caller never enters: task_arena::execute blocks
// while an arena is full, and replaces the caller's rounding mode.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/tbb_allocator.h>
#include <oneapi/tbb/version.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "backends/backend.hpp"
#include "core/platform/cpu.hpp"
#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"
#include "core/state/settings.hpp"

namespace parlane::backend {
namespace {

/// Never destroyed, since items may be queued in it at any time up to exit.
struct arena {
  tbb::task_arena slots;
  int workers;
  arena* older;
};

std::atomic<arena*> newest{nullptr};
std::atomic<int> most_wanted{0};
alignas(platform::cache_line) std::atomic<int> unstarted_items{0};

/// In a child, oneTBB still counts on its parent's workers.
bool forked() noexcept { return platform::generation() != 0; }

/// The caller and the workers that the host allows. Enqueuing would start a worker even at 1.
int threads_for(int count) noexcept {
  if (forked()) return 1;
  const std::size_t limit =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::clamp<std::size_t>(limit, 1, static_cast<std::size_t>(count)));
}

/// All callers share one, whose size bounds their helpers together. That cannot change, and a
/// larger one than needed would wake workers for nothing.
tbb::task_arena& arena_for(int wanted) {
  int most = most_wanted.load();
  while (most < wanted && !most_wanted.compare_exchange_weak(most, wanted)) {
  }
  const int workers = std::min(std::max(most, wanted), core::most_helpers());
  for (arena* seen = newest.load();;) {
    for (arena* each = seen; each != nullptr; each = each->older) {
      if (each->workers == workers) return each->slots;
    }
    std::unique_ptr<arena> fresh(new arena{tbb::task_arena(workers, 0), workers, seen});
    fresh->slots.initialize();
    if (newest.compare_exchange_strong(seen, fresh.get())) return fresh.release()->slots;
  }
}

/// An enqueued task has the arena's context, so the host's cancellations do not reach it.
bool enqueue(core::work_item& item, int workers) noexcept {
  // enqueue() can throw after it has queued the task, so whoever clears this owns the item.
  using claim = std::atomic<core::work_item*>;
  std::shared_ptr<claim> unclaimed;
  unstarted_items.fetch_add(1);
  try {
    unclaimed = std::allocate_shared<claim>(tbb::tbb_allocator<claim>(), &item);
    arena_for(workers).enqueue([unclaimed] {
      if (core::work_item* own = unclaimed->exchange(nullptr)) {
        unstarted_items.fetch_sub(1);
        own->run();
      }
    });
    return true;
  } catch (...) {
    if (unclaimed && unclaimed->exchange(nullptr) == nullptr) return true;
    unstarted_items.fetch_sub(1);
    return false;
  }
}

class workers final : public core::thread_source {
 public:
  constexpr workers() noexcept : thread_source(kind::borrowed, &unstarted_items) {}

  bool send(core::work_item& item, request wanted) noexcept override {
    return enqueue(item, wanted.threads);
  }
} arena_workers;

}  // namespace

const char* const name = "tbb";

description describe() noexcept {
  return {"oneTBB " TBB_VERSION_STRING, platform::usable_cpus(),
          forked() ? "loops are serial after fork" : nullptr};
}

core::loan borrow(int count) noexcept {
  const int threads = threads_for(count);
  return {threads > 1 ? &arena_workers : nullptr, threads};
}

}  // namespace parlane::backend
