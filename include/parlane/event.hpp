#pragma once

#include <parlane/config.h>

#include <chrono>
#include <cstdint>
#include <parlane/detail/timeout.hpp>
#include <utility>

namespace parlane {
inline namespace v1 {

class stream;

namespace detail {

struct event_state;

PARLANE_API void share_event(event_state* handle) noexcept;
PARLANE_API void drop_event(event_state* handle) noexcept;
PARLANE_API void wait_event(event_state* handle);
PARLANE_API bool wait_event_for(event_state* handle, std::int64_t nanoseconds) noexcept;
/// Waits for both, and returns nanoseconds.
PARLANE_API std::int64_t time_between_events(event_state* start, event_state* stop);

}  // namespace detail

/// A point in a stream, which is reached once everything before it has finished or been skipped.
/// Copies stand for the same point, and may outlive the stream.
class event {
 public:
  /// An event of no stream. It counts as reached, and has no time.
  event() noexcept = default;
  event(const event& other) noexcept : state_(other.state_) {
    if (state_ != nullptr) detail::share_event(state_);
  }
  event(event&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  event& operator=(event other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~event() {
    if (state_ != nullptr) detail::drop_event(state_);
  }

  /// Whether it has been reached. Runs nothing.
  [[nodiscard]] bool ready() const noexcept { return detail::wait_event_for(state_, 0); }

  /// Returns once it has been reached, and rethrows the exception of a task before it. Tasks that
  /// it depends on may run here; no other task does. Throws std::logic_error inside such a task.
  void wait() const { detail::wait_event(state_); }

  /// Waits at most `timeout`, and returns whether it has been reached. Runs nothing.
  template <class Rep, class Period>
  [[nodiscard]] bool wait_for(std::chrono::duration<Rep, Period> timeout) const {
    return detail::wait_event_for(state_, detail::to_timeout(timeout));
  }

  /// The time from when `start` was reached until this event was, which may be negative. Waits for
  /// both as wait() does, and throws as that does, or std::logic_error for an event of no stream.
  [[nodiscard]] std::chrono::nanoseconds elapsed_since(const event& start) const {
    return std::chrono::nanoseconds(detail::time_between_events(start.state_, state_));
  }

 private:
  friend class stream;

  explicit event(detail::event_state* state) noexcept : state_(state) {}

  detail::event_state* state_ = nullptr;
};

}  // namespace v1
}  // namespace parlane
