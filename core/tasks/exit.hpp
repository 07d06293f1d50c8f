// Once the process has begun to exit, tasks from before do not start, since the statics that they
// use may be gone.
#pragma once

#include "core/tasks/task.hpp"

namespace parlane::core {

inline std::atomic<bool> exit_has_begun{false};

/// Call it as late as can be, so that it takes effect before the destructors of most statics.
void watch_for_exit() noexcept;

/// Whether the exit has begun, and the calling code is not a task left over from before.
bool serves_exit() noexcept;

/// Whether a queue must not start `item`.
bool is_left_over(const task& item) noexcept;
/// If so, takes over the queue's share of it, and returns true.
bool hold_back(task& item) noexcept;
/// Lets such tasks run after all, if it is an exit handler that waits for them.
void resume_held() noexcept;

}  // namespace parlane::core
