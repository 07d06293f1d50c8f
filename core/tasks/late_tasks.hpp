// A task is *late* if it was launched after exit() was called, and not by the thread that called
// it. Late tasks may keep coming for ever, so the wait at exit can close a gate on them.
#pragma once

#include "core/tasks/task.hpp"

namespace parlane::core {

inline std::atomic<bool> exit_has_begun{false};

/// What becomes of a late task that is about to start.
enum class gate : std::uint8_t {
  /// It runs, and the exit waits for it.
  open,
  /// It runs, and the exit does not wait for it.
  ajar,
  /// Only a thread that waits for it runs it.
  closed,
};

inline std::atomic<gate> exit_gate{gate::open};

/// Whether a queue must not start `item`.
inline bool is_held_back(const task& item) noexcept {
  return item.is_late && exit_gate.load() == gate::closed;
}
/// If so, takes over the queue's share of it, and returns true.
bool hold_back(task& item) noexcept;
[[nodiscard]] bool has_held_tasks() noexcept;
/// Queues them again.
void resume_held() noexcept;

}  // namespace parlane::core
