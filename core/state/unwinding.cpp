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

/// The exception that the thread is handling: the first member of the Itanium ABI's record.
void* exchange_handled([[maybe_unused]] void* next) noexcept {
#if defined(__GLIBC__) && defined(__GLIBCXX__)
  return std::exchange(*reinterpret_cast<void**>(abi::__cxa_get_globals()), next);
#else
  return nullptr;
#endif
}

}  // namespace

std::exception_ptr caught() noexcept {
  if (std::exception_ptr error = std::current_exception()) return error;
  this_thread().suspended_unwinding = exchange_handled(nullptr);
  return std::make_exception_ptr(thread_was_ended());
}

void resume_suspended(thread_state& self) {
  exchange_handled(std::exchange(self.suspended_unwinding, nullptr));
  throw;
}

void rethrow(std::exception_ptr error) {
  resume_unwinding(this_thread());
  std::rethrow_exception(std::move(error));
}

}  // namespace parlane::core
