#include "sleeper.hpp"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os_linux.hpp"
#include "threads.hpp"

namespace parlane_test {
namespace {

/// A single look could catch a thread in a short nap, or at a lock.
void await_lasting(function_ref<bool()> is_asleep) {
  int looks = 0;
  EXPECT_TRUE(eventually([&] {
    looks = is_asleep() ? looks + 1 : 0;
    return looks == 5;
  })) << "a thread never went to sleep";
}

}  // namespace

void sleeper::run(action wait) {
  thread_ = static_cast<int>(syscall(SYS_gettid));
  wait();
}

void sleeper::await_sleep() const {
  await_lasting([this] {
    for (const os_thread& thread : os_threads()) {
      if (thread.id == thread_) return !thread.awake;
    }
    return false;
  });
}

void await_sleeping_workers() {
  await_lasting([] { return all_asleep("parlane"); });
}

}  // namespace parlane_test
