#pragma once

#include <parlane/config.h>

#include <exception>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {
struct stop_state;
PARLANE_API stop_state* make_stop_state();
PARLANE_API void retain(stop_state* state) noexcept;
PARLANE_API void release(stop_state* state) noexcept;
PARLANE_API void request_stop(stop_state* state) noexcept;
PARLANE_API bool stop_requested(const stop_state* state) noexcept;
/// Throws parlane::cancelled if the loop that this thread is in has been asked to stop.
PARLANE_API void check_stop();
/// Replaces what can stop the calling thread's loops, and returns what could before.
PARLANE_API void* exchange_stop(void* link) noexcept;
}  // namespace detail

/// Thrown by a loop that skipped work because it was asked to stop.
class PARLANE_API cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override;
};

/// A view of a stop_source, for options::stop(). It may outlive the source.
class stop_token {
 public:
  /// A token that never stops.
  stop_token() noexcept = default;
  stop_token(const stop_token& other) noexcept : state_(other.state_) { detail::retain(state_); }
  stop_token& operator=(stop_token other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~stop_token() { detail::release(state_); }

  /// Whether the source has been asked to stop.
  [[nodiscard]] bool stop_requested() const noexcept { return detail::stop_requested(state_); }

 private:
  friend class stop_source;
  explicit stop_token(detail::stop_state* state) noexcept : state_(state) {}

  detail::stop_state* state_ = nullptr;
};

/// Asks loops to stop. Copies share one request, and a request is never withdrawn.
class stop_source {
 public:
  /// Throws std::bad_alloc.
  stop_source() : token_(detail::make_stop_state()) {}

  /// Safe from any thread, from a loop body and from a signal handler.
  void request_stop() const noexcept { detail::request_stop(token_.state_); }

  /// Whether request_stop() has been called.
  [[nodiscard]] bool stop_requested() const noexcept { return token_.stop_requested(); }

  /// A token that follows this source.
  [[nodiscard]] stop_token get_token() const noexcept { return token_; }

 private:
  stop_token token_;
};

/// Loops, scopes and teams that the calling thread begins meanwhile inherit no stop, so they throw
/// parlane::cancelled only for one of their own. For destructors, and for calls through code that
/// an exception must not cross.
class scoped_no_stop {
 public:
  [[nodiscard]] scoped_no_stop() noexcept : previous_(detail::exchange_stop(nullptr)) {}
  scoped_no_stop(const scoped_no_stop&) = delete;
  scoped_no_stop& operator=(const scoped_no_stop&) = delete;
  ~scoped_no_stop() { detail::exchange_stop(previous_); }

 private:
  void* previous_;
};

}  // namespace v1
}  // namespace parlane
