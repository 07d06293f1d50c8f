// A program that uses parlane before and after main(), and ends with tasks pending.
// usage: exit_host return|exit_in_body|exit_in_task|end_main_thread
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <parlane/parlane.hpp>
#include <string>
#include <thread>

#include "require.hpp"
#include "support/sanitizers.hpp"

namespace {

using parlane::index_t;

void use_parlane(const char* when) {
  const parlane::scoped_threads four(4);
  std::atomic<index_t> items{0};
  parlane::parallel_for(0, 100, 1, [&](index_t b, index_t e) { usleep(200), items += e - b; });
  require(items == 100, when);
  const auto fold = [](index_t b, index_t e, index_t sum) { return sum + e - b; };
  const auto add = [](index_t left, index_t right) { return left + right; };
  require(parlane::parallel_reduce(0, 1000, index_t{0}, fold, add) == 1000, when);
  require(parlane::launch([] { return 6; }).then([](int n) { return n + 1; }).get() == 7, when);
}

std::atomic<int> pending{0};

void use_at_exit() {
  // This polls, because a waiter would run the task itself.
  static std::atomic<bool> ran;
  ran = false;
  parlane::launch([] { ran = true; });
  while (!ran) usleep(100);
  use_parlane("right results in an atexit handler");
}

const struct static_user {
  static_user() {
    // Registered before parlane's first use, so it runs after anything that this registers.
    std::atexit(use_at_exit);
    use_parlane("right results in a static constructor");
  }
  ~static_user() {
    require(pending == 0, "all tasks to end before a static does");
    use_parlane("right results in a static destructor");
  }
} user;

struct thread_local_user {
  ~thread_local_user() { use_parlane("right results in a thread-local destructor"); }
};

void never_return() {
  for (;;) sleep(1000);
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2, "a way to end");
  const std::string ending = argv[1];
  std::atexit(use_at_exit);
  std::thread([] {
    thread_local const thread_local_user at_thread_exit;
    use_parlane("right results on a thread");
  }).join();

  if (ending == "end_main_thread") {
    // The main thread must be able to end before a task does, and before parlane's last use.
    static std::atomic<bool> main_ended{false};
    parlane::launch([] {
      while (!main_ended) usleep(100);
    });
    std::thread([main_thread = pthread_self()] {
      pthread_join(main_thread, nullptr);
      main_ended = true;
      use_parlane("right results after the main thread has ended");
    }).detach();
    parlane_test::ends_its_main_thread = true;
    pthread_exit(nullptr);
  }
  if (ending == "exit_in_task") {
    // One for the task that exits, and one for the handlers' tasks.
    parlane::set_num_interop_threads(2);
    parlane::launch([] { std::exit(0); });
    never_return();
  }
  for (int i = 0; i < 50; ++i) {
    pending += 2;
    parlane::launch([] { usleep(1000), --pending; });
    parlane::post([] { usleep(1000), --pending; });
  }
#ifndef __GLIBC__
  // The static above is younger than the first task.
  parlane::wait_for_tasks();
#endif
  if (ending == "exit_in_body") {
    parlane::parallel_for(0, 4, parlane::options().threads(4).schedule(parlane::schedule::fixed),
                          [](index_t b, index_t) { b == 0 ? std::exit(0) : void(usleep(100000)); });
  }
  require(ending == "return", "a known way to end");
}
