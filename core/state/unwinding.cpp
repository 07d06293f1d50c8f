#include "core/state/unwinding.hpp"

#include <utility>

#if defined(__GLIBC__) && defined(__GLIBCXX__)
#include <cxxabi.h>
#endif

namespace parlane::core {
namespace {

class thread_was_ended : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override {
    return "parlane: a body or a task was ended by pthread_exit() or pthread_cancel()";
  }
};

/// As the Itanium ABI lays it out.
struct exceptions_in_flight {
  void* handled;
  unsigned uncaught;
};

/// Null where threads are not unwound in this way.
exceptions_in_flight* in_flight() noexcept {
#if defined(__GLIBC__) && defined(__GLIBCXX__)
  return reinterpret_cast<exceptions_in_flight*>(abi::__cxa_get_globals());
#else
  return nullptr;
#endif
}

}  // namespace

std::exception_ptr caught() noexcept {
  if (std::exception_ptr error = std::current_exception()) return error;
  if (exceptions_in_flight* const own = in_flight()) {
    this_thread().suspended_unwinding = std::exchange(own->handled, nullptr);
    ++this_thread().suspensions;
  }
  return std::make_exception_ptr(thread_was_ended());
}

bool tells_of_own_end(const std::exception_ptr& error) noexcept {
  if (this_thread().suspensions == 0 || this_thread().suspended_unwinding != nullptr) return false;
  try {
    std::rethrow_exception(error);
  } catch (const thread_was_ended&) {
    return true;
  } catch (...) {
    return false;
  }
}

void unwinding_watch::resume_suspended(thread_state& self) {
  exceptions_in_flight* const own = in_flight();
  if (own == nullptr || self.suspended_unwinding == nullptr) return;
  own->handled = std::exchange(self.suspended_unwinding, nullptr);
  --own->uncaught;  // The rethrow counts it, and no handler would take that back.
  throw;
}

}  // namespace parlane::core
