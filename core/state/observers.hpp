#pragma once

#include <atomic>
#include <cstdint>
#include <parlane/observer.hpp>

namespace parlane::core {

inline constexpr int max_observers = 8;

/// The number of observers. It starts at 1, for the trace, until PARLANE_TRACE has been read.
inline std::atomic<int> observer_count{1};

/// The one branch that a loop or task pays for being observable.
inline bool is_observed() noexcept {
  // An observer that the user added before this call is seen even by a relaxed load.
  return observer_count.load(std::memory_order_relaxed) != 0;
}

/// Reports an activity from its construction to its destruction.
class observed_activity {
 public:
  /// A loop or a task.
  observed_activity(activity_kind kind, const char* name, index_t begin, index_t end) noexcept;
  /// A chunk of `loop`, in the calling thread's lane.
  observed_activity(const observed_activity& loop, index_t begin, index_t end) noexcept;
  observed_activity(const observed_activity&) = delete;
  observed_activity& operator=(const observed_activity&) = delete;
  ~observed_activity();

 private:
  void start() noexcept;

  activity what_;
  /// Which registration in each place was told of the start; 0 for none.
  std::uint32_t told_[max_observers] = {};
  bool traced_ = false;
  /// It is work of an observer's own, on whichever thread.
  bool muted_;
  /// Whether the thread was in such work before.
  bool was_muted_ = false;
};

}  // namespace parlane::core
