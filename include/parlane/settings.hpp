#pragma once

#include <parlane/config.h>

#include <cstddef>
#include <string>

namespace parlane {
inline namespace v1 {

namespace detail {
/// Sets the calling thread's count and returns the value that restores it.
PARLANE_API int push_count(int count);
PARLANE_API void pop_count(int previous) noexcept;
PARLANE_API void change_keep_awake(int change) noexcept;
/// Writes at most `capacity` characters, unterminated, and returns the whole length.
PARLANE_API std::size_t write_parallel_info(char* text, std::size_t capacity);
PARLANE_API std::size_t write_profile(char* text, std::size_t capacity);

inline std::string text_from(std::size_t (*write)(char* text, std::size_t capacity)) {
  std::string text(2048, '\0');
  std::size_t length = 0;
  // With room to spare, since the text may have grown by the next call.
  while ((length = write(text.data(), text.size())) > text.size()) text.resize(2 * length);
  text.resize(length);
  return text;
}
}  // namespace detail

/// Sets the process's default count: the most threads in a loop, its caller included. Running
/// loops finish as they began. Throws std::invalid_argument unless it is from 1 to 4096.
PARLANE_API void set_num_threads(int count);

/// The count that a loop started here would have. Inside a body it is that loop's count.
PARLANE_API int get_num_threads() noexcept;

/// Sets the process's ceiling: the most threads at work in a loop, scope or team, its caller
/// included, whatever its count. Cuts, lanes and results still follow the count. Running calls
/// finish as they began. Throws std::invalid_argument unless it is from 1 to 4096, which lifts it.
PARLANE_API void set_max_threads(int ceiling);

/// The process's ceiling; 4096 if there is none. It does not bound lane numbers.
PARLANE_API int get_max_threads() noexcept;

/// The lane: below the loop's count, and unique among its running chunks. 0 outside loops.
PARLANE_API int get_thread_num() noexcept;

/// Whether this code is inside a loop, other than one that ran as a single call because of its
/// grain or a count of one.
PARLANE_API bool in_parallel_region() noexcept;

/// Overrides the count for the calling thread, and for the loops and tasks that it starts.
class scoped_threads {
 public:
  /// Throws std::invalid_argument unless `count` is from 1 to 4096.
  [[nodiscard]] explicit scoped_threads(int count) : previous_(detail::push_count(count)) {}
  scoped_threads(const scoped_threads&) = delete;
  scoped_threads& operator=(const scoped_threads&) = delete;
  ~scoped_threads() { detail::pop_count(previous_); }

 private:
  int previous_;
};

/// How long parlane's idle threads spin before they sleep.
enum class wait_policy : int {
  /// Long enough to bridge the serial code between neighbouring loops.
  automatic = 0,
  /// For seconds: the lowest latency, for a process that has its CPUs to itself.
  active = 1,
  /// Not at all: the least CPU time.
  passive = 2,
};

/// Sets the process's wait policy. Throws std::invalid_argument for a value not named above.
PARLANE_API void set_wait_policy(wait_policy policy);

/// The process's wait policy.
PARLANE_API wait_policy get_wait_policy() noexcept;

/// While any such guard exists, parlane's idle loop workers do not fall asleep.
class keep_awake {
 public:
  [[nodiscard]] keep_awake() noexcept { detail::change_keep_awake(+1); }
  keep_awake(const keep_awake&) = delete;
  keep_awake& operator=(const keep_awake&) = delete;
  ~keep_awake() { detail::change_keep_awake(-1); }
};

/// Which CPUs parlane's loop workers are pinned to. Cores come before their siblings, and fast
/// cores before slow ones.
enum class placement : int {
  /// The system moves them as it likes.
  none = 0,
  /// One cache, and then one node, is filled before the next.
  compact = 1,
  /// Nodes, and the caches of a node, take turns.
  spread = 2,
};

/// Sets the process's placement, and ends idle workers if that changes it. A caller is never
/// pinned. Throws std::invalid_argument for a value not named above.
PARLANE_API void set_placement(placement where);

/// The process's placement.
PARLANE_API placement get_placement() noexcept;

/// Ends parlane's idle workers and waits for them to exit, and ends its private oneTBB arena. An
/// OpenMP team stays. Later calls start new ones, and decide again the settings that no call has
/// made.
PARLANE_API void release_threads();

/// Sets the stack size of workers that start from now on; 0 restores the default.
/// Throws std::invalid_argument unless it is 0 or from 64 KiB to 1 GiB.
PARLANE_API void set_stack_size(std::size_t bytes);

/// "native", "openmp" or "tbb".
PARLANE_API const char* backend_name() noexcept;

/// A report for people: the backend, the counts, and what decided them. Starts no thread.
inline std::string get_parallel_info() { return detail::text_from(&detail::write_parallel_info); }

/// A report for people: the table that PARLANE_PROFILE prints at exit, for the calls that have
/// ended so far. Without that variable it says that there is none.
inline std::string get_profile() { return detail::text_from(&detail::write_profile); }

}  // namespace v1
}  // namespace parlane
