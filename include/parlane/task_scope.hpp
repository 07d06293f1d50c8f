#pragma once

#include <parlane/detail/recording.hpp>
#include <parlane/detail/task.hpp>
#include <parlane/stop.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

struct scope_state;

PARLANE_API PARLANE_DETAIL_HOT_CALL scope_state* open_scope();
PARLANE_API PARLANE_DETAIL_COLD void record_scope(scope_state* state, call_site site) noexcept;
PARLANE_API PARLANE_DETAIL_HOT_CALL void run_in_scope(scope_state* state, const task_ops& ops,
                                                      void* source, const char* name);
PARLANE_API PARLANE_DETAIL_HOT_CALL bool wait_for_scope(scope_state* state);
PARLANE_API void cancel_scope(scope_state* state) noexcept;
PARLANE_API bool scope_is_cancelled(scope_state* state) noexcept;
PARLANE_API stop_token token_of_scope(scope_state* state);
PARLANE_API PARLANE_DETAIL_HOT_CALL void close_scope(scope_state* state) noexcept;

}  // namespace detail

/// Tasks that run on the loop threads, within the count, and are waited for together. They must not
/// wait for each other. Any thread may use a scope, and its own tasks may call everything but
/// wait().
class task_scope {
 public:
  /// Made in a loop or in another scope's task, it shares their threads.
  /// Throws std::bad_alloc.
  task_scope(detail::call_site site = detail::here()) : state_(detail::open_scope()) {
    if (!detail::is_unrecorded.is_set()) detail::record_scope(state_, site);
  }
  task_scope(const task_scope&) = delete;
  task_scope& operator=(const task_scope&) = delete;

  /// Waits as wait() does. An exception goes to the handler of unhandled ones.
  ~task_scope() { detail::close_scope(state_); }

  /// Queues `f()`, which runs in wait() at the latest. Its result is discarded. Throws
  /// std::bad_alloc, or what copying `f` or a context's hook throws, and has then queued nothing.
  template <class F>
  void run(F&& f) {
    run(nullptr, std::forward<F>(f));
  }

  /// The same, with a label for observers. The text is not copied, and must outlive the task.
  template <class F>
  void run(const char* name, F&& f) {
    static_assert(std::is_invocable_v<std::decay_t<F>>,
                  "parlane: run() needs a callable that takes no arguments");
    auto* source = detail::pointer_to(f);
    detail::run_in_scope(state_, detail::task_model<F, void, void>::ops, &source, name);
  }

  /// Returns once no task of the scope is queued or running. Meanwhile it runs them and helps with
  /// their loops, and runs nothing else. Rethrows the first exception, or else returns false if a
  /// task was skipped or ended with parlane::cancelled. Either way the scope is as new. Throws
  /// std::logic_error in one of its tasks.
  bool wait() { return detail::wait_for_scope(state_); }

  /// Skips every task that has not started, from now until wait() ends, and stops the scope's
  /// token. So does a task that throws. Tasks that have started run to their end.
  void cancel() noexcept { detail::cancel_scope(state_); }

  /// Whether tasks are being skipped, so that a long one can give up early.
  [[nodiscard]] bool is_cancelled() const noexcept { return detail::scope_is_cancelled(state_); }

  /// A token that is stopped once the scope is next cancelled. Its tasks get the same from
  /// current_stop_token(). Throws std::bad_alloc.
  [[nodiscard]] stop_token get_token() const { return detail::token_of_scope(state_); }

 private:
  detail::scope_state* state_;
};

}  // namespace v1
}  // namespace parlane
