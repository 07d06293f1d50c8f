#include "core/streams/graph.hpp"

#include <new>

#include "core/per_process.hpp"
#include "core/steps.hpp"

namespace parlane::core {
namespace {

per_process<std::mutex> instance;

void serve(errand& invitation) noexcept {
  auto& used = static_cast<ticket&>(invitation);
  auto& stream = *static_cast<stream_state*>(used.list);
  scheduler& tasks = *scheduler::find();
  if (tasks.hold_back(used)) return;
  turn mine(tasks, used);
  const auto tickets_share = ref<stream_state>::adopt(&stream);
  graph_lock lock(stream);
  stream.tickets.take_back(used);
  if (stream.runner != nullptr) return;
  lock.run_tasks(stream, [&](const task& next) { return mine.admits(next); });
}

/// In a forked child, forgets the parent's entries. They may be half changed, so they are not
/// freed.
void disown(stream_state& stream) noexcept {
  if (!stream.entries.empty() && !stream.failed) stream.failed = failure::inherited();
  stream.entries = {};
  stream.runner = nullptr;
  stream.tickets.forget();
  stream.born = platform::generation();
}

}  // namespace

marker::marker(stream_state& in, event_state* wait_for) noexcept
    : stream(ref<stream_state>::share(&in)), awaited(ref<event_state>::share(wait_for)) {}

std::mutex& graph_lock::prepare() {
  std::mutex* mutex = instance.get();
  if (mutex == nullptr) throw std::bad_alloc();
  return *mutex;
}

graph_lock::graph_lock(stream_state& first_used) : tasks_(scheduler::get()), lock_(prepare()) {
  if (first_used.born != platform::generation()) disown(first_used);
}

void graph_lock::unlock() noexcept {
  lock_.unlock();
  while (!tickets_.empty()) static_cast<ticket&>(tickets_.pop()).send(tasks_);
  while (!passed_.empty()) {
    auto& entry = static_cast<marker&>(passed_.pop());
    if (entry.awaited) {
      delete &entry;
    } else {
      ref<event_state>::adopt(&static_cast<event_state&>(entry));
    }
  }
}

void graph_lock::append(stream_state& stream, errand& entry) noexcept {
  const bool was_idle = stream.entries.empty();
  stream.entries.push(entry);
  if (was_idle) advance(stream);
}

bool graph_lock::run_first(stream_state& stream) noexcept {
  auto& item = static_cast<task&>(stream.entries.front());
  const bool skip = static_cast<bool>(stream.failed);
  unlock();
  on_step(step::claim_task);
  spend_listed_task(item, skip);
  if (item.born != platform::generation()) return false;

  on_step(step::finish_task);
  lock_.lock();
  stream.entries.pop();
  if (item.error) {
    stream.failed = failure(item);
  } else {
    free_listed_task(item);
  }
  advance(stream);
  return true;
}

/// Passes the markers at the front of a stream, and of all that this unblocks, without recursion.
void graph_lock::advance(stream_state& first) noexcept {
  for (stream_state* stream = &first;;) {
    while (!stream->entries.empty() && !has_task(*stream) &&
           pass(static_cast<marker&>(stream->entries.front()))) {
      passed_.push(stream->entries.pop());
    }
    if (stream->runner == nullptr) invite(*stream);
    if (unblocked_ == nullptr) return;
    stream = std::exchange(unblocked_, unblocked_->next_waiting);
  }
}

/// Returns false if the marker's stream has to wait.
bool graph_lock::pass(marker& entry) noexcept {
  stream_state& stream = *entry.stream.get();
  if (!entry.awaited) {
    reach(static_cast<event_state&>(entry));
  } else if (!entry.awaited->is_over()) {
    stream.next_waiting = std::exchange(entry.awaited->first_waiting, &stream);
    return false;
  } else if (!stream.failed) {
    stream.failed = entry.awaited->outcome();
  }
  return true;
}

void graph_lock::reach(event_state& point) noexcept {
  stream_state& stream = *point.stream.get();
  point.time = platform::exact_now();
  point.failed = point.ends_failure ? std::exchange(stream.failed, {}) : stream.failed;
  while (stream_state* waiting = point.first_waiting) {
    point.first_waiting = waiting->next_waiting;
    waiting->next_waiting = std::exchange(unblocked_, waiting);
  }
  point.reached.store(true);
  stream.news.ring();
}

void graph_lock::invite(stream_state& stream) noexcept {
  if (!has_task(stream)) return;
  if (ticket* made = stream.tickets.issue(tasks_, static_cast<task&>(stream.entries.front()))) {
    stream.owners.fetch_add(1);
    tickets_.push(*made);
  }
}

}  // namespace parlane::core

parlane::detail::stream_state::stream_state() noexcept : tickets(this, &core::serve) {}
