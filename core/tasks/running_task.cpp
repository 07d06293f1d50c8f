#include "core/tasks/running_task.hpp"

#include "core/platform/mutex.hpp"
#include "core/platform/per_process.hpp"
#include "core/platform/text.hpp"

namespace parlane::core {
namespace {

per_process<platform::mutex> reading_names;

/// Calls `visit(record, status)` for each thread of this process whose task the exit waits for.
template <class Visit>
void for_each_awaited(Visit visit) {
  const thread_record* const own = this_thread().record;
  thread_records::for_each([&](const thread_record& each) {
    const std::uint32_t status = each.task_status.load();
    const bool is_ours = status / running_task::one_generation == platform::generation();
    if (is_ours && &each != own && (status & running_task::awaited) != 0) visit(each, status);
  });
}

}  // namespace

void running_task::outlast_readers_of_names() noexcept {
  if (platform::mutex* const readers = reading_names.get()) {
    const std::lock_guard<platform::mutex> lock(*readers);
  }
}

task_activity look_at_tasks(bool loops_may_be_stuck) noexcept {
  task_activity seen;
  for_each_awaited([&](const thread_record& each, std::uint32_t status) {
    const waiting_for waits = each.waits.load();
    seen.has_early_task |= (status & running_task::early) != 0;
    seen.makes_progress |=
        waits == waiting_for::nothing || (waits == waiting_for::loop && !loops_may_be_stuck);
  });
  return seen;
}

std::string names_of_running_tasks() {
  platform::mutex* const readers = reading_names.get();
  if (readers == nullptr) throw std::bad_alloc();
  const std::lock_guard<platform::mutex> lock(*readers);
  std::string names;
  for_each_awaited([&](const thread_record& each, std::uint32_t /*status*/) {
    const char* const name = each.task_name.load();
    if (!names.empty()) names += ", ";
    names += name != nullptr ? '"' + platform::printable(name) + '"' : "one without a name";
  });
  return names;
}

}  // namespace parlane::core
