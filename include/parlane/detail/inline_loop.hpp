#pragma once

#include <cstdint>
#include <parlane/options.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// The part of a thread's state that a loop changes even when it runs inline.
struct lane_state {
  int lane;
  /// The count in force on this thread; 0 follows the process's default.
  int count;
};

struct inline_entry {
  lane_state* state;
  lane_state saved;
};

/// Moves the calling thread to lane 0, and returns its state and what that held.
PARLANE_API PARLANE_DETAIL_HOT_CALL inline_entry enter_inline() noexcept;

class inline_scope {
 public:
  inline_scope() noexcept : entry_(enter_inline()) {}
  inline_scope(const inline_scope&) = delete;
  inline_scope& operator=(const inline_scope&) = delete;
  ~inline_scope() { *entry_.state = entry_.saved; }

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
  return const_cast<void*>(static_cast<const volatile void*>(__builtin_addressof(object)));
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
