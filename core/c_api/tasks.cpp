// A parlane_future is core's own handle of the task, so a launch makes no second allocation.
#include <algorithm>
#include <parlane/tasks.hpp>

#include "core/c_api/status.hpp"

namespace parlane::c_api {
namespace {

struct call {
  parlane_task_fn task;
  void* context;

  void operator()() const { check_callback(task(context), "the task"); }
};

detail::task* handle_of(parlane_future* future) {
  require(future, "the future");
  return reinterpret_cast<detail::task*>(future);
}

}  // namespace
}  // namespace parlane::c_api

using namespace parlane;

int parlane_launch(parlane_task_fn task, void* context, parlane_future** future) noexcept {
  return c_api::guarded([&] {
    c_api::require(future, "the place for the future");
    *future = nullptr;
    c_api::require(task, "the task");
    c_api::call callable{task, context};
    c_api::call* source = &callable;
    *future = reinterpret_cast<parlane_future*>(
        detail::launch_task(detail::task_model<c_api::call, void, void>::ops, &source));
  });
}

int parlane_wait(parlane_future* future) {
  return c_api::guarded(
      [&] { detail::future_access::adopt<void>(c_api::handle_of(future)).get(); });
}

int parlane_wait_for(parlane_future* future, int64_t nanoseconds) noexcept {
  bool finished = false;
  const int status = c_api::guarded([&] {
    const auto timeout = std::clamp<int64_t>(nanoseconds, 0, INT64_MAX / 2);
    finished = detail::wait_task_for(c_api::handle_of(future), timeout);
  });
  if (status != PARLANE_OK || finished) return status;
  return c_api::report(PARLANE_TIMED_OUT, "parlane: the task has not finished");
}

void parlane_detach(parlane_future* future) noexcept {
  if (future != nullptr) detail::drop_task(c_api::handle_of(future));
}

int parlane_post(parlane_task_fn task, void* context) noexcept {
  return c_api::guarded([&] {
    c_api::require(task, "the task");
    post(c_api::call{task, context});
  });
}

int parlane_wait_for_tasks() noexcept { return c_api::guarded(&wait_for_tasks); }
