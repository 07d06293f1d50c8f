#pragma once

#include <cstdint>
#include <parlane/index.hpp>

namespace parlane {
inline namespace v1 {

enum class activity_kind : int { loop = 0, chunk = 1, task = 2 };

/// Something that a thread runs. Later versions may add members at the end.
struct activity {
  activity_kind kind;
  /// As given to options::name(), launch() or post(); else null. Valid during the call only.
  const char* name;
  /// Unique in the process for each loop and task. A chunk has its loop's.
  std::uint64_t id;
  /// The range of a loop or chunk.
  index_t begin;
  index_t end;
  /// The lane of a chunk.
  int lane;
  /// When it started, in nanoseconds of std::chrono::steady_clock.
  std::int64_t start_time;
};

/// Is told of loops, chunks and tasks, on the thread that runs them, and so from many at once.
/// A loop that has no name and runs as a single call because of its grain is not reported.
class observer {
 public:
  virtual void started(const activity& /*what*/) noexcept {}
  /// Follows started() on the same thread, also after an exception.
  virtual void finished(const activity& /*what*/) noexcept {}

 protected:
  observer() = default;
  observer(const observer&) = default;
  observer& operator=(const observer&) = default;
  ~observer() = default;
};

namespace detail {
using notify_fn = void (*)(void* target, bool finished, const activity& what) noexcept;
PARLANE_API int add_observer(notify_fn notify, void* target);
PARLANE_API void remove_observer(int id) noexcept;
}  // namespace detail

/// Has an observer told of all threads' work for as long as it lives. Its destructor waits for
/// calls that are under way, so it must not run inside one. No call comes afterwards.
class scoped_observer {
 public:
  /// Throws std::length_error if there are 8 observers already.
  [[nodiscard]] explicit scoped_observer(observer& target)
      : id_(detail::add_observer(&notify, &target)) {}
  scoped_observer(const scoped_observer&) = delete;
  scoped_observer& operator=(const scoped_observer&) = delete;
  ~scoped_observer() { detail::remove_observer(id_); }

 private:
  static void notify(void* target, bool finished, const activity& what) noexcept {
    auto& self = *static_cast<observer*>(target);
    finished ? self.finished(what) : self.started(what);
  }

  int id_;
};

}  // namespace v1
}  // namespace parlane
