#pragma once

#include <exception>
#include <parlane/detail/task.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

/// Core keeps a group's state here, so making a group allocates nothing. Other threads write
/// to it, so it shares no cache line with the variables beside it.
struct group_storage {
  // Microsoft's exception_ptr is two pointers.
  alignas(64) unsigned char bytes[sizeof(std::exception_ptr) > sizeof(void*) ? 192 : 128];
};

PARLANE_API PARLANE_DETAIL_HOT_CALL void open_group(group_storage& storage) noexcept;
PARLANE_API PARLANE_DETAIL_HOT_CALL void run_in_group(group_storage& storage, const task_ops& ops,
                                                      void* source, const char* name);
PARLANE_API PARLANE_DETAIL_HOT_CALL bool wait_for_group(group_storage& storage);
PARLANE_API void cancel_group(group_storage& storage) noexcept;
PARLANE_API bool group_is_cancelled(const group_storage& storage) noexcept;
PARLANE_API PARLANE_DETAIL_HOT_CALL void close_group(group_storage& storage) noexcept;

}  // namespace detail

/// Tasks that run in any order and are waited for together. Any thread may use a group, and its own
/// tasks may call everything but wait().
class task_group {
 public:
  task_group() noexcept { detail::open_group(storage_); }
  task_group(const task_group&) = delete;
  task_group& operator=(const task_group&) = delete;

  /// Waits as wait() does. An exception goes to the handler of unhandled ones.
  ~task_group() { detail::close_group(storage_); }

  /// Queues `f()` as launch() does, and throws as that does. Its result is discarded.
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
    detail::run_in_group(storage_, detail::task_model<F, void, void>::ops, &source, name);
  }

  /// Returns once no task of the group is queued or running. Meanwhile it runs the group's tasks,
  /// and those of groups that are their local variables; no other task runs here. Rethrows the
  /// first exception, or else returns whether no task was skipped. Either way the group is as new.
  /// Throws std::logic_error in one of the group's own tasks.
  bool wait() { return detail::wait_for_group(storage_); }

  /// Skips every task that has not started, from now until wait() ends. So does a task that throws.
  void cancel() noexcept { detail::cancel_group(storage_); }

  /// Whether tasks are being skipped, so that a long one can give up early.
  [[nodiscard]] bool is_cancelled() const noexcept { return detail::group_is_cancelled(storage_); }

 private:
  detail::group_storage storage_;
};

}  // namespace v1
}  // namespace parlane
