// Hosts with plans for their CPUs, signals and stacks.
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <ctime>
#include <set>

#include "support/os_linux.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Runs `check` on a worker of each pool that parlane owns.
void on_own_workers(action check) {
  if (owns_task_threads()) in_a_task(check);
  if (owns_loop_threads()) on_every_lane(4, [&](int lane) { lane == 0 ? void() : check(); });
}

TEST(host_cpus, one_cpu_makes_the_default_one_and_confines_four_threads) {
  on_one_cpu([] {
    in_child([] {
      EXPECT_EQ(get_num_threads(), 1);
      expect_info("\nusable CPUs: 1");
      const std::vector<int> mask = allowed_cpus();
      set_num_threads(4);
      on_every_lane(4, [&](int) { EXPECT_EQ(allowed_cpus(), mask); });
      in_a_task([&] { EXPECT_EQ(allowed_cpus(), mask); });
      expect_loops_work();
    });
  });
}

TEST(host_cpus, a_pinned_first_caller_confines_nobody_else) {
  in_child([] {
    const std::vector<int> mask = allowed_cpus();
    on_threads(1, [&](int) {
      on_one_cpu([&] {
        expect_info("\nusable CPUs: " + std::to_string(mask.size()));
        on_own_workers([&] { EXPECT_EQ(allowed_cpus(), mask); });
        EXPECT_EQ(allowed_cpus().size(), 1U);
      });
    });
  });
}

TEST(host_cpus, a_mask_narrowed_under_spinning_workers_stalls_nothing) {
  in_child([] {
    const keep_awake awake;
    set_num_threads(4);
    on_every_lane(4, [cpu = allowed_cpus().front()](int) { allow_cpus({cpu}); });
    for (int round = 0; round < 10; ++round) expect_loops_work();
    in_a_task([] { expect_loops_work(); });
  });
}

TEST(host_nesting, on_one_cpu_a_task_launched_on_one_thread_is_awaited_on_another) {
  on_one_cpu([] {
    in_child({stock_runtime}, [] {
      future<int> waited;
      future<int> watched;
      on_threads(1, [&](int) {
        waited = launch([] { return 1; });
        watched = launch([] { return 2; });
      });
      on_threads(1, [&](int) {
        EXPECT_TRUE(watched.wait_for(std::chrono::seconds(test_timeout() / 2)));
        EXPECT_EQ(waited.get() + watched.get(), 3);
      });
    });
  });
}

bool is_blocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

TEST(host_signals, one_blocked_after_the_pools_started_reaches_the_host) {
  in_child([] {
    on_own_workers([] {});
    for (const int signal : {SIGUSR1, SIGINT, SIGTERM}) {
      sigset_t wanted;
      sigemptyset(&wanted);
      sigaddset(&wanted, signal);
      pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
      kill(getpid(), signal);
      // A worker that left it unblocked ends the process here.
      on_own_workers([] {});
      const timespec timeout{test_timeout() / 2, 0};
      EXPECT_EQ(sigtimedwait(&wanted, nullptr, &timeout), signal);
    }
  });
}

TEST(host_signals,
     workers_take_only_their_own_signals_and_profiling_and_the_caller_keeps_its_mask) {
  in_child([] {
    const bool was_blocked = is_blocked(SIGUSR2);
    on_own_workers([] {
      for (const int signal : {SIGINT, SIGHUP, SIGCHLD, SIGUSR2}) EXPECT_TRUE(is_blocked(signal));
      for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGXFSZ, SIGPROF}) {
        EXPECT_FALSE(is_blocked(signal)) << signal;
      }
    });
    EXPECT_EQ(is_blocked(SIGUSR2), was_blocked);
  });
}

TEST(host_signals, workers_block_sigpipe_if_the_host_does) {
  in_child([] {
    sigset_t pipe;
    sigemptyset(&pipe);
    sigaddset(&pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
    on_own_workers([] { EXPECT_TRUE(is_blocked(SIGPIPE)); });
  });
}

TEST(host_signals, a_handler_may_stop_a_loop) {
  in_child([] {
    static const stop_source source;
    std::signal(SIGUSR1, [](int) { source.request_stop(); });
    const auto body = [](index_t b, index_t) {
      if (b == 0) std::raise(SIGUSR1);
      pause_us(1000);
    };
    EXPECT_THROW(parallel_for(0, 10000, options().threads(1).stop(source.get_token()), body),
                 cancelled);
  });
}

TEST(host_signals, interrupting_a_wait_does_not_end_it) {
  in_child([] {
    struct sigaction without_restart = {};
    without_restart.sa_handler = [](int) {};
    sigaction(SIGUSR1, &without_restart, nullptr);
    int finished = 0;
    const auto interrupt = [&, waiter = pthread_self()] {
      for (int i = 0; i < 20; ++i) pause_us(500), pthread_kill(waiter, SIGUSR1);
      ++finished;
    };
    set_wait_policy(wait_policy::passive);
    on_every_lane(2, [&](int lane) { lane == 0 ? void() : interrupt(); });
    EXPECT_EQ(finished, 1);
    in_a_task(interrupt);
    EXPECT_EQ(finished, 2);
    post(interrupt);
    wait_for_tasks();
    EXPECT_EQ(finished, 3);
  });
}

TEST(host_workers, have_names_of_their_own) {
  in_child([] {
    on_own_workers([] { EXPECT_PRED2(contains, own_thread_name(), "parlane-"); });
    std::set<std::string> names;
    for (const os_thread& worker : os_threads("parlane-")) {
      EXPECT_TRUE(names.insert(worker.name).second) << worker.name;
    }
    EXPECT_FALSE(contains(own_thread_name(), "parlane-"));
  });
}

void expect_stacks_of(std::size_t megabytes) {
  on_own_workers([&] {
    EXPECT_NEAR(static_cast<double>(own_stack_size() >> 20), static_cast<double>(megabytes), 2);
  });
}

TEST(host_workers, have_the_stack_size_that_was_asked_for) {
  for (const std::string size : {"24M", "24576k", "25165824"}) {
    in_child({"PARLANE_STACK_SIZE=" + size}, [] { expect_stacks_of(24); });
  }
  in_child([] {
    on_own_workers([] {});
    wait_for_tasks();
    set_stack_size((40 << 20) + 1);
    release_threads();
    expect_stacks_of(40);
  });
}

TEST(host_workers, do_real_work_on_the_smallest_stack) {
  in_child([] {
    set_stack_size(64 << 10);
    on_own_workers([] { expect_loops_work(); });
  });
}

}  // namespace
}  // namespace parlane_test
