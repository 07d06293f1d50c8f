#pragma once

#include <cstdint>
#include <parlane/options.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// The part of a thread's state that a loop changes even when it runs inline.
struct lane_state {
  /// What get_thread_num() returns.
  [[nodiscard]] int number() const noexcept { return lane < 0 ? ~lane : lane; }
  /// Whether the innermost body has used a per_lane, and so has a hold to end.
  [[nodiscard]] bool has_hold() const noexcept { return lane < 0; }

  /// Its bits are inverted while the body has a hold. So a body starts without one at no cost.
  int lane;
  /// The count in force on this thread; 0 follows the process's default.
  int count;
};

struct inline_entry {
  lane_state* state;
  lane_state saved;
};

/// Moves the calling thread to lane 0, and returns its state and what that held.
PARLANE_API PARLANE_DETAIL_HOT_CALL inline_entry begin_inline() noexcept;
PARLANE_API PARLANE_DETAIL_COLD void end_inline_hold() noexcept;

class inline_scope {
 public:
  PARLANE_DETAIL_INLINE inline_scope() noexcept : entry_(begin_inline()) {}
  inline_scope(const inline_scope&) = delete;
  inline_scope& operator=(const inline_scope&) = delete;
  PARLANE_DETAIL_INLINE ~inline_scope() {
    if (entry_.state->has_hold()) end_inline_hold();
    *entry_.state = entry_.saved;
  }

 private:
  inline_entry entry_;
};

/// Whether a non-empty loop is a single chunk that needs nothing else from core.
inline bool runs_inline(index_t begin, index_t end, index_t grain,
                        const loop_options* opts) noexcept {
  const std::uint64_t limit = grain == no_grain ? 1 : static_cast<std::uint64_t>(grain);
  return length(begin, end) <= limit &&
         (opts == nullptr ||
          (opts->threads == 0 && opts->name == nullptr && !opts->stop && !opts->poll));
}

template <class T>
void* erase(T& object) noexcept {
  return const_cast<void*>(static_cast<const volatile void*>(detail::pointer_to(object)));
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
