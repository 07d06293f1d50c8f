// pthread_exit() and pthread_cancel() unwind a thread, and abort if a handler keeps the exception.
// A call must still wait for its helpers. So the unwinding is suspended where a body's exception
// would be caught, the call fails, and the unwinding goes on where that would be rethrown.
#pragma once

#include <exception>

#include "core/platform/process.hpp"
#include "core/state/thread_state.hpp"

namespace parlane::core {

/// In a handler, in place of std::current_exception(). It suspends an unwinding, and returns an
/// exception that says so. The handler must not `throw;` afterwards.
std::exception_ptr caught() noexcept;

[[noreturn]] void resume_suspended(thread_state& self);

/// For a caller that has finished waiting.
inline void resume_unwinding(thread_state& self) {
  if (self.suspended_unwinding != nullptr) resume_suspended(self);
}

/// In place of std::rethrow_exception().
[[noreturn]] void rethrow(std::exception_ptr error);

/// For a helper that has run a user's code since generation `born`. The thread is not that code's
/// to end, and in a child that the code has forked it has nowhere to return to.
inline void return_to_source(std::uint32_t born) noexcept {
  this_thread().suspended_unwinding = nullptr;
  platform::exit_if_forked_since(born);
}

/// For a wait that nothing may unwind. A thread that is ended in it goes on.
class no_unwinding {
  const scoped_value<void*> outer_{this_thread().suspended_unwinding, nullptr};
};

}  // namespace parlane::core
