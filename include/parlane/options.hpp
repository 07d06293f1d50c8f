#pragma once

#include <parlane/detail/predicate.hpp>
#include <parlane/index.hpp>
#include <parlane/stop.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

/// How a loop is cut into chunks.
enum class schedule : int {
  /// A lane may get several chunks, and idle lanes take over work.
  balanced = 0,
  /// At most one chunk per lane. The cuts depend only on range, grain, alignment and count.
  fixed = 1,
};

namespace detail {

struct loop_options {
  [[nodiscard]] bool can_stop() const noexcept { return stop || poll || shares_stop; }

  template <class Token>
  void set_stop(Token given) {
    if constexpr (std::is_same_v<Token, stop_token>) {
      token = token_access::state(given);
      // Such a token never stops, so the call need not pay for checks.
      if (token == nullptr) return stop.reset();
    } else {
      token = nullptr;
    }
    stop.assign([held = std::move(given)] { return held.stop_requested(); });
  }

  index_t grain = no_grain;
  index_t align = 1;
  const char* name = nullptr;
  int threads = 0;
  parlane::schedule schedule = parlane::schedule::balanced;
  predicate stop;
  predicate poll;
  /// If `stop` holds a parlane::stop_token, its state. Inner calls get that same token, so a check
  /// takes no longer at any depth.
  stop_state* token = nullptr;
  /// The loop is a step of an algorithm, and stops with it.
  bool shares_stop = false;
  /// Tells bodies apart that share a chunk function, for the record of how long they take.
  const void* site = nullptr;
};

PARLANE_API int checked_count(index_t count);
PARLANE_API index_t checked_align(index_t align);

struct options_access;

}  // namespace detail

/// The settings of one loop. Each setter returns a changed copy, so calls chain.
class options {
 public:
  /// Cut only at multiples of `items` from the start; 0 means 1.
  /// Throws std::invalid_argument if it is negative.
  template <class Int>
  [[nodiscard]] options grain(Int items) const {
    return with(&detail::loop_options::grain, detail::to_grain(items));
  }

  /// The schedule; balanced by default. Reductions are always balanced.
  [[nodiscard]] options schedule(parlane::schedule kind) const {
    return with(&detail::loop_options::schedule, kind);
  }

  /// Make every chunk but the last a multiple of `items` long. Reductions ignore it.
  /// Throws std::invalid_argument if it is below 1.
  template <class Int>
  [[nodiscard]] options align(Int items) const {
    return with(&detail::loop_options::align, detail::checked_align(detail::saturate(items)));
  }

  /// The count for this loop and what is nested in it.
  /// Throws std::invalid_argument unless it is from 1 to 4096.
  template <class Int>
  [[nodiscard]] options threads(Int count) const {
    return with(&detail::loop_options::threads, detail::checked_count(detail::to_index(count)));
  }

  /// A label for observers and the trace. The text is not copied, and must outlive the loop.
  [[nodiscard]] options name(const char* label) const {
    return with(&detail::loop_options::name, label);
  }

  /// Stop once `token.stop_requested()`, which any lane may call. Takes a copy of a
  /// parlane::stop_token, a std::stop_token or anything else with that member. Calls inside this
  /// one run to their end, unless they are given current_stop_token().
  template <class Token>
  [[nodiscard]] options stop(Token token) const {
    options changed = *this;
    changed.values_.set_stop(std::move(token));
    return changed;
  }

  /// Call a copy of `should_stop` on the caller, between chunks and while it waits, and stop once
  /// it returns true. If it throws, the loop ends as if the body had.
  template <class Poll>
  [[nodiscard]] options poll(Poll should_stop) const {
    static_assert(std::is_invocable_r_v<bool, Poll&> && std::is_copy_constructible_v<Poll>,
                  "parlane: poll must be copyable, take no arguments and return bool");
    options changed = *this;
    changed.values_.poll.assign(std::move(should_stop));
    return changed;
  }

 private:
  friend struct detail::options_access;

  template <class Field>
  [[nodiscard]] options with(Field detail::loop_options::*field, Field value) const {
    options changed = *this;
    changed.values_.*field = value;
    return changed;
  }

  detail::loop_options values_;
};

namespace detail {
struct options_access {
  static const loop_options& values(const options& opts) noexcept { return opts.values_; }
};
}  // namespace detail

}  // namespace v1
}  // namespace parlane
