#include "core/tasks/running_task.hpp"

#include "core/platform/mutex.hpp"
#include "core/platform/per_process.hpp"
#include "core/platform/text.hpp"

namespace parlane::core {
namespace {

per_process<platform::mutex> reading_names;

}  // namespace

void running_task::outlast_readers_of_names() noexcept {
  if (platform::mutex* const readers = reading_names.get()) {
    const std::lock_guard<platform::mutex> lock(*readers);
  }
}

std::string names_of_running_tasks() {
  platform::mutex* const readers = reading_names.get();
  if (readers == nullptr) throw std::bad_alloc();
  const std::lock_guard<platform::mutex> lock(*readers);
  std::string names;
  for_each_running_task([&](const thread_record& each, const task_sighting& seen) {
    if ((seen.status & running_task::awaited) == 0) return;
    const char* const name = each.task_name.load();
    if (!names.empty()) names += ", ";
    names += name != nullptr ? '"' + platform::printable(name) + '"' : "one without a name";
  });
  return names;
}

}  // namespace parlane::core
