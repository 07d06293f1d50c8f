#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "function_ref.hpp"
#include "os.hpp"
#include "os_posix.hpp"
#include "sanitizers.hpp"
#include "threads.hpp"

namespace parlane_test {

inline bool under_qemu() {
  const char* emulator = std::getenv("MESON_EXE_WRAPPER");
  return emulator != nullptr && std::strstr(emulator, "qemu") != nullptr;
}

/// ThreadSanitizer and qemu-user 7.2 abort when a thread starts in a forked child.
inline bool can_start_threads_after_fork() { return !under_thread_sanitizer && !under_qemu(); }

/// fork(), with a watchdog in the child that fires before the parent's.
inline pid_t watched_fork() {
  const pid_t child = fork();
  if (child == 0) arm_watchdog(1 + test_timeout() / 2);
  return child;
}

/// Ends a forked child, with a status that says whether its expectations held.
[[noreturn]] inline void leave_fork() { _exit(testing::Test::HasFailure() ? 1 : 0); }

/// Runs `work` in a forked child and expects it to pass. Call it inside in_child(), which shows
/// what failed.
inline void in_fork(action work) {
  const pid_t child = watched_fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    EXPECT_NO_THROW(work());
    leave_fork();
  }
  EXPECT_EQ(wait_for_process(child), "");
}

}  // namespace parlane_test
