// Carries registered context from the thread that starts work to the threads that run it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <parlane/context.hpp>

namespace parlane::core {

inline constexpr int max_contexts = 16;

/// One bit per registered context.
using context_set = std::uint16_t;

inline std::atomic<context_set> registered_contexts{0};

struct context_state {
  alignas(std::max_align_t) unsigned char bytes[detail::context_state_size];
};

/// Keeps the hooks that are registered now alive until the matching unpin_contexts().
context_set pin_contexts() noexcept;
void unpin_contexts(context_set set) noexcept;

/// Fills one state per member of `set`. If a hook throws, none stays constructed.
void capture_contexts(context_set set, context_state* states);
void destroy_contexts(context_set set, context_state* states) noexcept;

/// The calling thread's context, for as long as the object lives.
class context_snapshot {
 public:
  context_snapshot() {
    // A registration that the user ordered before this loop is seen even by a relaxed load.
    if (registered_contexts.load(std::memory_order_relaxed) != 0) capture();
  }
  context_snapshot(const context_snapshot&) = delete;
  context_snapshot& operator=(const context_snapshot&) = delete;
  ~context_snapshot() {
    if (set_ == 0) return;
    destroy_contexts(set_, states_);
    unpin_contexts(set_);
  }

  [[nodiscard]] context_set set() const noexcept { return set_; }
  [[nodiscard]] const context_state* states() const noexcept { return states_; }

 private:
  void capture();

  context_set set_ = 0;
  context_state states_[max_contexts];
};

/// Calls `work(argument)` with the states installed, unless a hook throws first, and restores the
/// thread's own. Returns the first exception from a hook or from `work`.
std::exception_ptr run_in_context(context_set set, const context_state* states, void (*work)(void*),
                                  void* argument) noexcept;

template <class Work>
std::exception_ptr run_in_context(context_set set, const context_state* states,
                                  Work&& work) noexcept {
  if (set != 0) {
    return run_in_context(
        set, states, [](void* self) { (*static_cast<decltype(&work)>(self))(); }, &work);
  }
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace parlane::core
