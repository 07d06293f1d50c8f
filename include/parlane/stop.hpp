#pragma once

#include <parlane/config.h>

#include <exception>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {
struct stop_state;
struct token_access;
PARLANE_API stop_state* make_stop_state();
PARLANE_API void retain(stop_state* state) noexcept;
PARLANE_API void release(stop_state* state) noexcept;
PARLANE_API void request_stop(stop_state* state) noexcept;
PARLANE_API bool stop_requested(const stop_state* state) noexcept;
/// For the code of a call that has a stop: whether to give up. If so, the call counts as stopped.
PARLANE_API bool must_stop() noexcept;
/// Replaces what current_stop_token() refers to on this thread, and returns the old value.
PARLANE_API void* exchange_stop(void* link) noexcept;
[[noreturn]] PARLANE_API void throw_cancelled();

/// Ends a public call that has skipped work. Without exceptions, the call just returns.
inline void report_stop(call_site site) {
  if (site.has_exceptions != 0) throw_cancelled();
}
}  // namespace detail

/// Thrown by a call that skipped work because of the stop or the poll in its own options. In code
/// that is compiled without exceptions, such a call returns instead.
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
  friend struct detail::token_access;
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

namespace detail {
struct token_access {
  static stop_token adopt(stop_state* state) noexcept { return stop_token(state); }
  static stop_state* state(const stop_token& token) noexcept { return token.state_; }
};
}  // namespace detail

/// The token of the innermost call or task_scope around this code that can be stopped. Outside one,
/// and in a launched task, it never stops. A call ends early with the one around it if it has
/// `options().stop(current_stop_token())`. The token may outlive that call. Throws std::bad_alloc.
[[nodiscard]] PARLANE_API stop_token current_stop_token();

/// Meanwhile, current_stop_token() does not see the calls and scopes around the guard. Use it where
/// code that passes that token to its loops must run to its end, as in a destructor.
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
