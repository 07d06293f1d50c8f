#pragma once

#include <utility>

namespace parlane_test {

template <class Signature>
class function_ref;

/// A borrowed callable. It never allocates, and compiles much faster than std::function.
template <class R, class... Args>
class function_ref<R(Args...)> {
 public:
  template <class F>
  function_ref(const F& f) noexcept
      : target_(&f), call_([](const void* target, Args... args) -> R {
          return static_cast<R>((*static_cast<const F*>(target))(std::forward<Args>(args)...));
        }) {}

  R operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  R (*call_)(const void*, Args...);
};

using action = function_ref<void()>;

}  // namespace parlane_test
