#include "core/tasks/exit.hpp"

#include "core/platform/mutex.hpp"
#include "core/state/settings.hpp"
#include "core/threads/pool.hpp"

namespace parlane::core {
namespace {

struct held_tasks {
  platform::mutex mutex;
  list<work_item> items;
};

per_process<held_tasks> held;
std::atomic<bool> resumed{false};
/// The task that called exit(), if one did. The exit handlers run inside it.
std::atomic<const task_frame*> exiting_task{nullptr};

}  // namespace

void watch_for_exit() noexcept {
  static std::atomic<bool> watching{false};
  if (watching.exchange(true)) return;
  platform::on_exit([] {
    exiting_task.store(this_thread().task);
    exit_has_begun.store(true);
  });
  platform::on_fork_child([] {
    exit_has_begun.store(false);
    resumed.store(false);
  });
}

bool serves_exit() noexcept {
  if (!exit_has_begun.load()) return false;
  const task_frame* running = this_thread().task;
  return running == nullptr || running->item.made_during_exit || running == exiting_task.load();
}

bool is_left_over(const task& item) noexcept {
  return exit_has_begun.load() && !item.made_during_exit && !resumed.load();
}

bool hold_back(task& item) noexcept {
  held_tasks* all = is_left_over(item) ? held.get() : nullptr;
  if (all == nullptr) return false;
  const std::lock_guard<platform::mutex> lock(all->mutex);
  if (resumed.load()) return false;
  all->items.push(item);
  return true;
}

void resume_held() noexcept {
  if (!serves_exit()) return;
  resumed.store(true);
  held_tasks* all = held.find();
  if (all == nullptr) return;
  std::unique_lock<platform::mutex> lock(all->mutex);
  list<work_item> items = std::exchange(all->items, {});
  lock.unlock();
  while (work_item* item = items.pop()) interop_pool()->push(*item, {interop_count(), -1});
}

}  // namespace parlane::core
