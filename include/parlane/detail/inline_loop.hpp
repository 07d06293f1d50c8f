#pragma once

#include <cstdint>
#include <parlane/options.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// The part of a thread's state that a loop changes even when it runs inline.
struct lane_state {
  /// The negative ones below stand for lane 0.
  int lane;
  /// The count in force on this thread; 0 follows the process's default.
  int count;
};

// A per_lane's value is claimed until the body ends, so it has to know who will tell of that end.
/// An inline_scope runs the body, and would tell.
inline constexpr int inline_lane = -1;
/// The same, and has to: the body has claimed a value.
inline constexpr int claiming_lane = -2;
/// Core runs the body, though it may be outside any region.
inline constexpr int lone_lane = -3;
/// Nobody will: the loop was compiled against headers that had none of this.
inline constexpr int silent_lane = -4;

struct inline_entry {
  lane_state* state;
  lane_state saved;
};

/// Moves the calling thread to lane 0, and returns its state and what that held.
PARLANE_API PARLANE_DETAIL_HOT_CALL inline_entry begin_inline() noexcept;
PARLANE_API PARLANE_DETAIL_COLD void end_inline_claims() noexcept;

class inline_scope {
 public:
  // Always inlined, so that the linker cannot pair one of the two with an older version of the
  // other.
  PARLANE_DETAIL_INLINE inline_scope() noexcept : entry_(begin_inline()) {}
  inline_scope(const inline_scope&) = delete;
  inline_scope& operator=(const inline_scope&) = delete;
  PARLANE_DETAIL_INLINE ~inline_scope() {
    if (entry_.state->lane == claiming_lane) end_inline_claims();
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
