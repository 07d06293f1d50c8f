#pragma once

#include <parlane/config.h>

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

/// The room for one captured or saved state.
inline constexpr std::size_t context_state_size = 64;

/// One set of hooks with its types erased. States live in raw storage that core provides.
struct context_ops {
  void* (*adopt)(void* hooks);
  void (*destroy_hooks)(void* hooks) noexcept;
  void (*capture)(void* hooks, void* state);
  void (*destroy_state)(void* state) noexcept;
  void (*install)(void* hooks, const void* state, void* saved);
  /// Destroys `saved`, also if it throws.
  void (*restore)(void* hooks, void* saved);
};

PARLANE_API int add_context(const context_ops& ops, void* hooks);
PARLANE_API void remove_context(int id) noexcept;

/// Both are null where there is no context, and the functions that take them accept that.
struct shared_states;
struct installed_states;
PARLANE_API shared_states* capture_states();
PARLANE_API shared_states* share_states(shared_states* states) noexcept;
PARLANE_API void release_states(shared_states* states) noexcept;
PARLANE_API installed_states* install_states(shared_states* states);
PARLANE_API void restore_states(installed_states* states) noexcept;

/// While this is true, work that the calling thread starts carries no context.
PARLANE_API bool& withholds_context() noexcept;

template <class Capture, class Install, class Restore>
struct context_hooks {
  using state = std::decay_t<std::invoke_result_t<const Capture&>>;
  using installed = std::decay_t<std::invoke_result_t<const Install&, const state&>>;
  using saved = std::conditional_t<std::is_void_v<installed>, state, installed>;

  template <class T>
  static constexpr bool fits = (sizeof(T) <= context_state_size) &&
                               (std::alignment_of_v<T> <= alignof(std::max_align_t));
  static_assert(fits<state> && fits<saved>,
                "parlane: a context's state must fit in 64 bytes; hold a larger one by pointer");
  static_assert(std::is_invocable_v<const Restore&, saved>,
                "parlane: restore must take what install returns, or what capture returns if "
                "install returns void");

  Capture capture_hook;
  Install install_hook;
  Restore restore_hook;

  static const context_hooks& at(void* hooks) noexcept {
    return *static_cast<context_hooks*>(hooks);
  }

  static void* adopt(void* hooks) {
    return new context_hooks(std::move(*static_cast<context_hooks*>(hooks)));
  }

  static void destroy_hooks(void* hooks) noexcept { delete static_cast<context_hooks*>(hooks); }

  static void capture(void* hooks, void* out) { ::new (out) state(at(hooks).capture_hook()); }

  static void destroy_state(void* value) noexcept { static_cast<state*>(value)->~state(); }

  static void install(void* hooks, const void* value, void* out) {
    const state& captured = *static_cast<const state*>(value);
    if constexpr (std::is_void_v<installed>) {
      saved own = at(hooks).capture_hook();
      at(hooks).install_hook(captured);
      ::new (out) saved(std::move(own));
    } else {
      ::new (out) saved(at(hooks).install_hook(captured));
    }
  }

  static void restore(void* hooks, void* value) {
    const struct owner {
      saved* held;
      ~owner() { held->~saved(); }  // NOLINT(modernize-use-equals-default): not for every type.
    } own{static_cast<saved*>(value)};
    at(hooks).restore_hook(std::move(*own.held));
  }

  static constexpr context_ops ops{&adopt,         &destroy_hooks, &capture,
                                   &destroy_state, &install,       &restore};
};

}  // namespace detail

/// Keeps a context registered. Loops and tasks that began before its end keep using the hooks.
class [[nodiscard]] context_registration {
 public:
  /// Holds no context.
  context_registration() noexcept = default;
  context_registration(context_registration&& other) noexcept
      : id_(std::exchange(other.id_, none)) {}
  context_registration& operator=(context_registration&& other) noexcept {
    context_registration taken(std::move(other));
    std::swap(id_, taken.id_);
    return *this;
  }
  ~context_registration() {
    if (id_ != none) detail::remove_context(id_);
  }

 private:
  template <class Capture, class Install, class Restore>
  friend context_registration register_context(Capture capture, Install install, Restore restore);

  static constexpr int none = -1;
  int id_ = none;
};

/// Makes a piece of thread-local state follow loops and tasks. `capture()` returns the state of the
/// thread that starts the work. The thread that runs it calls `install(state)` before and
/// `restore(saved)` after, where `saved` is what `install` returned or, if that is void, what
/// `capture()` gave there first. A hook's exception counts as the body's or the task's.
/// Throws std::length_error if 16 contexts are registered already.
template <class Capture, class Install, class Restore>
context_registration register_context(Capture capture, Install install, Restore restore) {
  using hooks = detail::context_hooks<Capture, Install, Restore>;
  hooks given{std::move(capture), std::move(install), std::move(restore)};
  context_registration registration;
  registration.id_ = detail::add_context(hooks::ops, &given);
  return registration;
}

/// One thread's registered context at one moment, to carry to threads that parlane does not run.
/// Copies share the states, may be used on any threads at once, and keep the hooks alive.
class captured_context {
 public:
  /// Holds nothing, so installing it changes nothing.
  captured_context() noexcept = default;
  captured_context(const captured_context& other) noexcept
      : states_(detail::share_states(other.states_)) {}
  captured_context(captured_context&& other) noexcept
      : states_(std::exchange(other.states_, nullptr)) {}
  captured_context& operator=(captured_context other) noexcept {
    std::swap(states_, other.states_);
    return *this;
  }
  ~captured_context() { detail::release_states(states_); }

 private:
  friend captured_context capture_context();
  friend class scoped_context;

  detail::shared_states* states_ = nullptr;
};

/// Captures each context that is registered now. Throws std::bad_alloc, or what a hook throws.
[[nodiscard]] inline captured_context capture_context() {
  captured_context captured;
  captured.states_ = detail::capture_states();
  return captured;
}

/// Installs a captured context on the calling thread, and restores the thread's own at its end. An
/// exception from a restore hook goes to the handler for unhandled exceptions.
class scoped_context {
 public:
  /// Throws std::bad_alloc, or what a hook throws; nothing then stays installed.
  [[nodiscard]] explicit scoped_context(const captured_context& context)
      : installed_(detail::install_states(context.states_)) {}
  scoped_context(const scoped_context&) = delete;
  scoped_context& operator=(const scoped_context&) = delete;
  ~scoped_context() { detail::restore_states(installed_); }

 private:
  detail::installed_states* installed_;
};

}  // namespace v1
}  // namespace parlane
