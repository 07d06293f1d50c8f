// Clocks, and what the benchmarks need from Linux.
#pragma once

#include <chrono>
#include <functional>

namespace bench {

class stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(clock::now() - start_).count();
  }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

double median_seconds(int repeats, const std::function<void()>& work);

/// The CPU time of all the threads of this process.
double process_cpu_seconds();

double resident_bytes();

/// Runs `work` twice, the second time with each thread pinned to a CPU, and then frees the threads.
/// Left alone, the scheduler can keep a new thread on its parent's CPU for longer than a row lasts.
void place_threads(const std::function<void()>& work);

/// The time for a cache line to go from the first usable CPU to the second and back; 0 with one.
double round_trip_seconds();

inline void relax_cpu() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#endif
}

/// A child process that keeps one CPU busy.
class busy_process {
 public:
  busy_process();
  busy_process(const busy_process&) = delete;
  busy_process& operator=(const busy_process&) = delete;
  ~busy_process();

 private:
  int pid_;
};

}  // namespace bench
