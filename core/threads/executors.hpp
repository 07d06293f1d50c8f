// Which of the host's executors, if any, a loop or a task goes to.
#pragma once

#include <optional>

#include "core/threads/host.hpp"

namespace parlane {
inline namespace v1 {

/// What scoped_executors have chosen for a thread. Nothing follows the process, and an empty ref
/// means parlane's own threads.
struct detail::executor_choice : core::counted {
  std::optional<core::ref<executor_state>> loops;
  std::optional<core::ref<executor_state>> tasks;
  /// The work descends from the inter-op factory, and so cannot wait for what that makes.
  bool in_factory = false;
  /// The pool lent to Eigen from one of whose closures the work descends, or null.
  const void* in_closure_of = nullptr;
};

}  // namespace v1

namespace core {

using detail::executor_choice;

/// Set for good when the first executor or factory is made, so that others pay only this load.
inline std::atomic<bool> executors_exist{false};

/// Gives the thread a copy of its choice, which the work that it starts inherits.
class choice_scope {
 public:
  /// Throws std::bad_alloc.
  choice_scope();
  choice_scope(const choice_scope&) = delete;
  choice_scope& operator=(const choice_scope&) = delete;
  ~choice_scope() { detail::pop_executor(previous_); }

 private:
  executor_choice* const previous_;
};

ref<executor_state> find_executor(const executor_choice* choice, executor_use use) noexcept;

/// For `loops` or `tasks`. Empty if parlane's own threads take them.
inline ref<executor_state> executor_for(const executor_choice* choice, executor_use use) noexcept {
  // An executor that the user set before this call is seen even by a relaxed load.
  return executors_exist.load(std::memory_order_relaxed) ? find_executor(choice, use)
                                                         : ref<executor_state>();
}

/// The inter-op pool that the host's factory has made, if any. With `make`, calls the factory if
/// need be, and throws what it throws.
ref<executor_state> supplied_interop_pool(const executor_choice* choice, bool make);

}  // namespace core
}  // namespace parlane
