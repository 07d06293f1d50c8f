// Streams, events and the waits between them. README.md in this folder has the whole picture.
#pragma once

#include <atomic>
#include <mutex>
#include <parlane/stream.hpp>

#include "core/executors/shared.hpp"
#include "core/streams/bell.hpp"
#include "core/streams/errand_list.hpp"
#include "core/streams/failure.hpp"
#include "core/streams/ticket.hpp"

namespace parlane::core {

using detail::event_state;
using detail::stream_state;

/// An entry of a stream that is not a task, and so has no `run`: a wait, or else an event.
struct marker : errand {
  marker(stream_state& in, event_state* wait_for) noexcept;

  const ref<stream_state> stream;
  const ref<event_state> awaited;
};

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

/// Owned by its handle, its markers and its tickets. The graph's lock guards it.
struct detail::stream_state : core::counted {
  stream_state() noexcept;

  /// The generation of the process that the fields describe.
  std::uint32_t born = platform::generation();
  /// The first is a task, which stays until it has finished, or a wait for an event not reached.
  core::errand_list entries;
  /// The thread that runs the first task.
  const core::thread_state* runner = nullptr;
  /// The next stream that waits for the same event.
  stream_state* next_waiting = nullptr;
  core::failure failed;
  /// Rung when one of its events is reached, and when its runner leaves.
  core::bell news;
  core::ticket_office tickets;
};

/// Owned by its handles, the waits for it, and its stream until it is reached. The graph's lock
/// guards it until then, and afterwards it is constant.
struct detail::event_state : core::marker, core::counted {
  explicit event_state(stream_state& in) noexcept : marker(in, nullptr) {}

  /// Whether it has been reached, or never will be because this is a forked child.
  [[nodiscard]] bool is_over() const noexcept {
    return reached.load() || born != platform::generation();
  }
  /// Once it is over.
  [[nodiscard]] core::failure outcome() const noexcept {
    return reached.load() ? failed : core::failure::inherited();
  }

  const std::uint32_t born = platform::generation();
  std::atomic<bool> reached{false};
  /// It takes its stream's failure away, for synchronize().
  bool ends_failure = false;
  platform::nanos time = 0;
  core::failure failed;
  stream_state* first_waiting = nullptr;
};

}  // namespace v1

namespace core {

/// Holds the one lock of all streams and events. What may run a user's code or start a thread is
/// put off until it is released.
class graph_lock {
 public:
  /// Makes the lock, if this process has none yet. Throws std::bad_alloc.
  static std::mutex& prepare();

  /// Makes `first_used` fit for use in a forked child. Throws as prepare() and scheduler::get().
  explicit graph_lock(stream_state& first_used);
  graph_lock(const graph_lock&) = delete;
  graph_lock& operator=(const graph_lock&) = delete;
  ~graph_lock() {
    if (lock_) unlock();
  }

  void unlock() noexcept;

  /// Adds a task or a marker, and owns it from now on.
  void append(stream_state& stream, errand& entry) noexcept;

  /// Runs the tasks of a stream that has no runner, for as long as it `admits(task)`. If one forks,
  /// the child returns without the lock.
  template <class Condition>
  void run_tasks(stream_state& stream, Condition admits) noexcept {
    stream.runner = &this_thread();
    while (has_task(stream) && admits(static_cast<task&>(stream.entries.front()))) {
      if (!run_first(stream)) return;
    }
    stream.runner = nullptr;
    invite(stream);
    stream.news.ring();
  }

  static bool has_task(const stream_state& stream) noexcept {
    return !stream.entries.empty() && stream.entries.front().run != nullptr;
  }

 private:
  bool run_first(stream_state& stream) noexcept;
  void advance(stream_state& first) noexcept;
  bool pass(marker& entry) noexcept;
  void reach(event_state& point) noexcept;
  void invite(stream_state& stream) noexcept;

  scheduler& tasks_;
  std::unique_lock<std::mutex> lock_;
  /// Streams whose markers are still to be passed, linked by `next_waiting`.
  stream_state* unblocked_ = nullptr;
  errand_list tickets_;
  errand_list passed_;
};

}  // namespace core
}  // namespace parlane
