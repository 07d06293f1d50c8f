// Which of the host's executors, if any, a loop or a task goes to.
#pragma once

#include <cstdint>
#include <optional>

#include "core/executors/backlog.hpp"
#include "core/executors/shared.hpp"
#include "core/loops/lender.hpp"
#include "core/pool/errand.hpp"

namespace parlane {
inline namespace v1 {

struct detail::executor_state : core::callback<submit_fn> {
  using callback::callback;

  /// Returns whether the host took `item`.
  bool submit(work_item item) const noexcept;

  int threads = 0;
  /// Never 0, and never used again.
  std::uint64_t id = 0;
  /// Its threads exist only in the process that made it.
  std::uint32_t born = platform::generation();
  core::ref<core::backlog> backlog;
};

/// What scoped_executors have chosen for a thread. Nothing follows the process, and an empty ref
/// means parlane's own threads.
struct detail::executor_choice : core::counted {
  std::optional<core::ref<executor_state>> loops;
  std::optional<core::ref<executor_state>> tasks;
};

}  // namespace v1

namespace core {

using detail::executor_choice;
using detail::executor_state;

/// Set for good when the first executor or factory is made, so that others pay only this load.
inline std::atomic<bool> executors_exist{false};

ref<executor_state> find_executor(const executor_choice* choice, executor_use use) noexcept;

/// For `loops` or `tasks`. Empty if parlane's own threads take them.
inline ref<executor_state> executor_for(const executor_choice* choice, executor_use use) noexcept {
  // An executor that the user set before this call is seen even by a relaxed load.
  return executors_exist.load(std::memory_order_relaxed) ? find_executor(choice, use)
                                                         : ref<executor_state>();
}

/// The inter-op pool that the host's factory has made, if any. With `make`, calls the factory if
/// need be, and throws what it throws.
ref<executor_state> supplied_interop_pool(bool make);

/// Sends a loop's tickets to the executor in its environment.
extern const lender executor_lender;

/// Calls the host's worker-start hook, if there is one.
void announce_worker(worker_kind kind, int index) noexcept;

}  // namespace core
}  // namespace parlane
