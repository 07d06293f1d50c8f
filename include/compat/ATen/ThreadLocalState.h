#pragma once

#include <parlane/context.hpp>
#include <utility>

namespace at {
inline namespace parlane_aten {

/// The registered context of the thread that constructs it. Throws as parlane::capture_context.
class ThreadLocalState {
 private:
  friend class ThreadLocalStateGuard;

  parlane::captured_context context_ = parlane::capture_context();
};

/// Installs a state for a scope. Throws as parlane::scoped_context does.
class ThreadLocalStateGuard {
 public:
  explicit ThreadLocalStateGuard(const ThreadLocalState& state) : scope_(state.context_) {}

 private:
  parlane::scoped_context scope_;
};

/// Returns a callable that runs `callback` with this thread's present state, wherever it is called.
template <class F>
auto wrapPropagateTLSState(F callback) {
  return [wrapped = std::move(callback), origin = ThreadLocalState()](auto&&... arguments) {
    const ThreadLocalStateGuard as_at_origin(origin);
    return wrapped(std::forward<decltype(arguments)>(arguments)...);
  };
}

}  // namespace parlane_aten
}  // namespace at
