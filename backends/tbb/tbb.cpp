// Lends oneTBB's workers. arenas.hpp chooses the arena that they come from, and enqueue.hpp sends
// work items into it.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/version.h>

#include <algorithm>
#include <memory>

#include "backends/backend.hpp"
#include "backends/tbb/arenas.hpp"
#include "backends/tbb/enqueue.hpp"
#include "core/platform/errno_keeper.hpp"

static_assert(TBB_INTERFACE_VERSION >= 12060, "parlane needs oneTBB 2021.6 or later");

namespace parlane::backend {
namespace {

/// Core asks for one helper at a time. This source enqueues a oneTBB task for each request.
class arena_source final : public core::thread_source {
 public:
  constexpr arena_source() noexcept : thread_source(kind::borrowed, &waiting_items) {}

  bool send(core::work_item& item, request wanted) noexcept override {
    if (runtime_has_failed.load()) return false;
    const platform::errno_keeper users_errno;
    try {
      introduce_this_thread();
      if (wanted.arena != nullptr) {
        // The caller is still in this arena, or its scope has called hold_arena().
        arena_view hosts(wanted.arena);
        return enqueue(item, hosts, nullptr);
      }
      const core::ref<private_arena> own = private_arena_for(wanted.threads);
      return enqueue(item, own->slots, own->slots.identity());
    } catch (...) {
      return false;
    }
  }

  [[nodiscard]] std::unique_ptr<attachment> hold_arena() const override {
    struct hold final : attachment {
      const arena handle = arena::current();
    };
    return std::make_unique<hold>();
  }
} source;

}  // namespace

const char* const name = "tbb";
const char* const version = "oneTBB " TBB_VERSION_STRING;

core::loan borrow(int count) noexcept {
  const platform::errno_keeper users_errno;
  const std::size_t limit =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  const core::loan lent =
      choose_arena(source, static_cast<int>(std::min<std::size_t>(limit, count)));
  return runtime_has_failed.load() ? core::loan{nullptr, lent.threads} : lent;
}

int hosts_limit() noexcept {
  // A forked child cannot ask oneTBB, whose locks may have been held at the fork.
  return platform::generation() == 0 ? limit_of_entered_arena() : core::max_count;
}

std::size_t stack_size() noexcept {
  return tbb::global_control::active_value(tbb::global_control::thread_stack_size);
}

void release() noexcept {
  const platform::errno_keeper users_errno;
  release_private_arena();
}

}  // namespace parlane::backend
