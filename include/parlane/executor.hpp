#pragma once

#include <parlane/config.h>

#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

/// What parlane submits to a host's executor. Call it once, on any thread. It throws nothing.
struct work_item {
  void (*run)(void* argument);
  void* argument;

  void operator()() const noexcept { run(argument); }
};

/// The work that an executor takes.
enum class executor_use : int { loops = 1, tasks = 2, both = 3 };

/// Which of parlane's own pools a worker belongs to.
enum class worker_kind : int { loop = 0, task = 1 };

namespace detail {

/// A user's callable on the heap, which core owns from the call that it is passed to.
struct owned_callable {
  void* self;
  void (*destroy)(void* self) noexcept;
};

template <class F>
owned_callable own(F f) {
  return {new F(std::move(f)), [](void* self) noexcept { delete static_cast<F*>(self); }};
}

struct executor_state;
struct executor_choice;
struct entry_hook;
using submit_fn = bool (*)(void* self, work_item item);
using factory_fn = executor_state* (*)(void* self, int threads);
using worker_hook_fn = void (*)(void* self, worker_kind kind, int index);
using entry_hook_fn = void (*)(void* self, bool leaves);

PARLANE_API executor_state* make_executor(int threads, submit_fn submit, owned_callable callable);
PARLANE_API void retain(executor_state* state) noexcept;
PARLANE_API void release(executor_state* state) noexcept;
PARLANE_API void set_process_executor(executor_state* state, executor_use use);
/// Returns what pop_executor() needs to restore the thread's choice.
PARLANE_API executor_choice* push_executor(executor_state* state, executor_use use);
PARLANE_API void pop_executor(executor_choice* previous) noexcept;
PARLANE_API void set_interop_factory(factory_fn make, owned_callable callable);
PARLANE_API void set_worker_hook(worker_hook_fn hook, owned_callable callable);
PARLANE_API entry_hook* add_entry_hook(entry_hook_fn hook, owned_callable callable);
PARLANE_API void remove_entry_hook(entry_hook* hook) noexcept;

struct executor_access;

}  // namespace detail

/// A host's threads, for parlane to use in place of its backend's. Copies share one executor.
class executor {
 public:
  /// Stands for parlane's own threads.
  executor() noexcept = default;

  /// `threads` is the size of the host's pool. `submit(work_item)` queues the item there, and may
  /// be called from several threads at once. It may refuse, by throwing or by returning false.
  /// It is destroyed by its last user, which may be one of the host's threads.
  /// Throws std::invalid_argument unless `threads` is from 1 to 4096.
  template <class Submit>
  executor(int threads, Submit submit)
      : state_(detail::make_executor(threads, &call<Submit>, detail::own(std::move(submit)))) {}

  executor(const executor& other) noexcept : state_(other.state_) { detail::retain(state_); }
  executor& operator=(executor other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~executor() { detail::release(state_); }

 private:
  friend struct detail::executor_access;

  template <class Submit>
  static bool call(void* self, work_item item) {
    static_assert(std::is_invocable_v<Submit&, work_item>,
                  "parlane: an executor's submit must take a parlane::work_item");
    using result = std::decay_t<std::invoke_result_t<Submit&, work_item>>;
    // A status of 0 may mean either, and a refusal that went unseen would lose the task.
    static_assert(
        std::is_same_v<result, bool> || !(std::is_integral_v<result> || std::is_enum_v<result>),
        "parlane: submit must return nothing, or true if it took the item");
    if constexpr (std::is_same_v<result, bool>) {
      return (*static_cast<Submit*>(self))(item);
    } else {
      static_cast<void>((*static_cast<Submit*>(self))(item));
      return true;
    }
  }

  detail::executor_state* state_ = nullptr;
};

namespace detail {
struct executor_access {
  static executor_state* state(const executor& host) noexcept { return host.state_; }
  static executor_state* take(executor host) noexcept {
    return std::exchange(host.state_, nullptr);
  }
};
}  // namespace detail

/// Sends the process's later loops, tasks or both to `host`. Keep the host's pool until the loops
/// that began before the next such call have ended. If it took tasks, it must run every item
/// it was given, and you must call wait_for_tasks() before you end it. Throws std::invalid_argument
/// for a `use` not named above.
inline void set_executor(const executor& host, executor_use use = executor_use::both) {
  detail::set_process_executor(detail::executor_access::state(host), use);
}

/// The same for the calling thread, and for the loops and tasks that it starts.
class scoped_executor {
 public:
  [[nodiscard]] explicit scoped_executor(const executor& host,
                                         executor_use use = executor_use::both)
      : previous_(detail::push_executor(detail::executor_access::state(host), use)) {}
  scoped_executor(const scoped_executor&) = delete;
  scoped_executor& operator=(const scoped_executor&) = delete;
  ~scoped_executor() { detail::pop_executor(previous_); }

 private:
  detail::executor_choice* previous_;
};

/// Has `make(threads)` supply the inter-op pool when a task next needs it, where `threads` is the
/// inter-op count. It is called once per process, unless it throws, which that launch then does.
/// `nullptr` goes back to parlane's own pool.
template <class Factory>
void set_interop_factory([[maybe_unused]] Factory make) {
  if constexpr (std::is_null_pointer_v<Factory>) {
    detail::set_interop_factory(nullptr, {});
  } else {
    static_assert(std::is_invocable_r_v<executor, Factory&, int>,
                  "parlane: a factory must take a count and return a parlane::executor");
    const detail::factory_fn call = [](void* self, int threads) {
      return detail::executor_access::take((*static_cast<Factory*>(self))(threads));
    };
    detail::set_interop_factory(call, detail::own(std::move(make)));
  }
}

/// Has each worker that parlane starts from now on call `hook(kind, index)` before any work, to be
/// pinned or registered. Its exception goes to the unhandled-exception handler. `nullptr` removes
/// it.
template <class Hook>
void set_worker_start_hook([[maybe_unused]] Hook hook) {
  if constexpr (std::is_null_pointer_v<Hook>) {
    detail::set_worker_hook(nullptr, {});
  } else {
    static_assert(std::is_invocable_v<Hook&, worker_kind, int>,
                  "parlane: a worker-start hook must take a worker_kind and an index");
    const detail::worker_hook_fn call = [](void* self, worker_kind kind, int index) {
      (*static_cast<Hook*>(self))(kind, index);
    };
    detail::set_worker_hook(call, detail::own(std::move(hook)));
  }
}

/// Keeps the hooks of on_thread_entry() registered. Its end waits for calls that are under way, so
/// it must not come inside one. No call comes afterwards, not even a `leave` that is still due.
class [[nodiscard]] hook_registration {
 public:
  /// Holds no hooks.
  hook_registration() noexcept = default;
  hook_registration(hook_registration&& other) noexcept
      : hook_(std::exchange(other.hook_, nullptr)) {}
  hook_registration& operator=(hook_registration&& other) noexcept {
    hook_registration taken(std::move(other));
    std::swap(hook_, taken.hook_);
    return *this;
  }
  ~hook_registration() {
    if (hook_ != nullptr) detail::remove_entry_hook(hook_);
  }

 private:
  template <class Enter, class Leave>
  friend hook_registration on_thread_entry(Enter enter, Leave leave);

  detail::entry_hook* hook_ = nullptr;
};

/// Has each thread call `enter()` once, before it next helps with a loop, scope, team or task that
/// another began, and `leave()` when it ends, after its thread_local destructors except on Windows.
/// That includes the threads of OpenMP, oneTBB and executors, and many may call at once.
/// Exceptions go to the unhandled-exception handler. Throws std::bad_alloc.
template <class Enter, class Leave>
hook_registration on_thread_entry(Enter enter, Leave leave) {
  static_assert(std::is_invocable_v<Enter&> && std::is_invocable_v<Leave&>,
                "parlane: enter and leave must take no arguments");
  using hooks = std::pair<Enter, Leave>;
  const detail::entry_hook_fn call = [](void* self, bool leaves) {
    hooks& both = *static_cast<hooks*>(self);
    leaves ? static_cast<void>(both.second()) : static_cast<void>(both.first());
  };
  hook_registration registration;
  registration.hook_ =
      detail::add_entry_hook(call, detail::own(hooks(std::move(enter), std::move(leave))));
  return registration;
}

}  // namespace v1
}  // namespace parlane
