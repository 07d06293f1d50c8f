// Only where PARLANE_CPU_MASKS.
#pragma once

#include <sched.h>

namespace parlane::platform {

class cpu_mask {
 public:
  static constexpr int capacity = 8 * CPU_SETSIZE;

  /// Empty if the system does not tell. 0 is the calling thread.
  static cpu_mask of(pid_t thread) noexcept {
    cpu_mask mask;
    return sched_getaffinity(thread, sizeof sets_, mask.sets_) == 0 ? mask : cpu_mask();
  }

  void add(int cpu) noexcept { CPU_SET_S(cpu, sizeof sets_, sets_); }
  void add(const cpu_mask& more) noexcept { CPU_OR_S(sizeof sets_, sets_, sets_, more.sets_); }
  [[nodiscard]] bool has(int cpu) const noexcept { return CPU_ISSET_S(cpu, sizeof sets_, sets_); }
  [[nodiscard]] int count() const noexcept { return CPU_COUNT_S(sizeof sets_, sets_); }
  bool operator==(const cpu_mask& other) const noexcept {
    return CPU_EQUAL_S(sizeof sets_, sets_, other.sets_);
  }

  /// Gives it to the calling thread, unless that has it already.
  void adopt() const noexcept {
    if (count() != 0 && !(*this == of(0))) sched_setaffinity(0, sizeof sets_, sets_);
  }

 private:
  cpu_set_t sets_[capacity / CPU_SETSIZE]{};
};

/// Whether the environment tells OpenMP runtimes to bind threads.
bool openmp_may_bind() noexcept;

/// `bound`, and all places of each loaded OpenMP runtime that may have bound the main thread to it.
/// Takes the loader's lock.
cpu_mask with_openmp_places(const cpu_mask& bound) noexcept;

}  // namespace parlane::platform
