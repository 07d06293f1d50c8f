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
#include "core/loops/job.hpp"
#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"

namespace parlane::backend {
namespace {

/// Never destroyed, since errands may be queued in it at any time up to exit.
struct arena {
  tbb::task_arena slots;
  int workers;
  /// The one that this has outgrown, which may still hold errands.
  arena* smaller;
};

std::atomic<arena*> largest{nullptr};
alignas(platform::cache_line) std::atomic<int> unstarted_errands{0};

/// In a child, oneTBB still counts on its parent's workers.
bool forked() noexcept { return platform::generation() != 0; }

/// The caller and the workers that the host allows. Enqueuing would start a worker even at 1.
int seats_for(int count) noexcept {
  if (count == 1 || forked()) return 1;
  const std::size_t limit =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::clamp<std::size_t>(limit, 1, static_cast<std::size_t>(count)));
}

/// An arena cannot grow, and a larger one than needed would wake workers for nothing.
tbb::task_arena& arena_for(int workers) {
  for (arena* seen = largest.load();;) {
    if (seen != nullptr && seen->workers >= workers) return seen->slots;
    std::unique_ptr<arena> fresh(new arena{tbb::task_arena(workers, 0), workers, seen});
    fresh->slots.initialize();
    if (largest.compare_exchange_strong(seen, fresh.get())) return fresh.release()->slots;
  }
}

/// An enqueued task has the arena's context, so the host's cancellations do not reach it.
bool enqueue(core::errand& item, int seats) noexcept {
  // enqueue() can throw after it has queued the task, so whoever clears this owns the errand.
  using claim = std::atomic<core::errand*>;
  std::shared_ptr<claim> unclaimed;
  unstarted_errands.fetch_add(1);
  try {
    unclaimed = std::allocate_shared<claim>(tbb::tbb_allocator<claim>(), &item);
    arena_for(seats - 1).enqueue([unclaimed] {
      if (core::errand* own = unclaimed->exchange(nullptr)) {
        unstarted_errands.fetch_sub(1);
        own->run(*own);
      }
    });
    return true;
  } catch (...) {
    if (unclaimed && unclaimed->exchange(nullptr) == nullptr) return true;
    unstarted_errands.fetch_sub(1);
    return false;
  }
}

bool summon(core::errand& ticket, int /*seat*/, int seats) noexcept {
  return enqueue(ticket, seats);
}

bool wants_thread_back(platform::nanos stayed) noexcept {
  return stayed > core::tuning::longest_loan || unstarted_errands.load() != 0;
}

constexpr core::lender lender{&summon, &wants_thread_back};

}  // namespace

const char* const name = "tbb";

description describe() noexcept {
  return {"oneTBB " TBB_VERSION_STRING, platform::usable_cpus(),
          forked() ? "loops are serial after fork" : nullptr};
}

void lend(core::job& job) noexcept { job.run(seats_for(job.count()), lender); }

bool post(core::errand& task, int count) noexcept {
  const int seats = seats_for(count);
  return seats > 1 && enqueue(task, seats);
}

void release_threads() noexcept {}

}  // namespace parlane::backend
