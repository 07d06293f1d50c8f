// Mixes everything that the API offers from many threads, while yields are injected at the steps of
// the lock-free protocols, and checks every result.
//
//   stress [SECONDS [SEED]]
//
// The seed fixes what each thread does. The interleaving is still the system's.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <parlane/parlane.hpp>
#include <thread>
#include <vector>

#include "core/sync/steps.hpp"
#include "stress.hpp"
#include "tests/support/sanitizers.hpp"

namespace stress {
namespace {

using steady = std::chrono::steady_clock;

std::atomic<long> operations{0};
/// One step in this many yields; 0 for none. It varies, since races need both calm and storm.
std::atomic<unsigned> yield_odds{0};
std::atomic<long> posts_pending{0};

void fork_and_check(rng& random) {
  const pid_t child = fork();
  if (child == 0) {
    // ThreadSanitizer allows no threads here, and GCC 12's AddressSanitizer may have left its
    // allocator locked.
    if (parlane_test::under_thread_sanitizer || parlane_test::under_address_sanitizer) _exit(0);
    alarm(60);
    for (int i = 0; i < 5; ++i) any_operation(random, 0);
    parlane::wait_for_tasks();
    _exit(0);
  }
  int status = -1;
  check(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a forked child failed");
  random.discard(1);
}

void disturb(rng& random) {
  const int choice = pick(random, 0, 199);
  if (choice < 4) parlane::set_num_threads(pick(random, 1, 12));
  if (choice == 4) parlane::set_num_interop_threads(pick(random, 1, 4));
  if (choice == 5) parlane::set_wait_policy(static_cast<parlane::wait_policy>(pick(random, 0, 2)));
  if (choice == 6) yield_odds = pick(random, 0, 2) * pick(random, 1, 40);
  if (choice == 7 && pick(random, 0, 3) == 0) parlane::release_threads();
  if (choice == 8 && pick(random, 0, 7) == 0) fork_and_check(random);
  if (choice == 9) parlane::wait_for_tasks();
}

void run_round(unsigned round) {
  rng random = branch(seed, round);
  std::vector<std::thread> callers(pick(random, 0, 1) == 0 ? 1 : pick(random, 2, 6));
  for (std::thread& caller : callers) {
    caller = std::thread([own = branch(random(), 0)]() mutable {
      for (int i = 0; i < 200; ++i) {
        any_operation(own, 0);
        disturb(own);
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  parlane::wait_for_tasks();
  await_hosts();
  check(posts_pending == 0, "a posted task was lost");
}

}  // namespace

void any_operation(rng& random, int depth) {
  operations.fetch_add(1, std::memory_order_relaxed);
  const unsigned outer_context = context_value;
  context_value = random();
  const parlane::scoped_threads count(pick(random, 0, 3) == 0 ? pick(random, 1, 12)
                                                              : parlane::get_num_threads());
  const int choice = pick(random, 0, 29);
  if (choice < 5) {
    covering_loop(random, depth);
  } else if (choice == 5) {
    burst(random);
  } else if (choice == 6) {
    ordered_reduction(random);
  } else if (choice == 7) {
    throwing_reduction(random);
  } else if (choice == 8) {
    stopped_loop(random);
  } else if (choice == 9) {
    ++posts_pending;
    parlane::post([] { --posts_pending; });
  } else if (choice < 12) {
    task_chain(random, depth);
  } else if (choice == 12) {
    lowered_loops(random);
  } else if (choice == 13) {
    concurrent_calls(random, depth);
  } else if (choice == 14) {
    group_tree(random, depth);
  } else if (choice == 15) {
    halted_group(random);
  } else if (choice == 16) {
    group_with_many_waiters(random);
  } else if (choice == 17) {
    stream_graph(random, depth);
  } else if (choice == 18) {
    failing_stream(random);
  } else if (choice < 22) {
    mixed_tree(random, depth);
  } else if (choice == 22) {
    halted_scope(random);
  } else if (choice == 23) {
    escaping_scope(random);
  } else if (choice < 27) {
    team_of_steps(random, depth);
  } else if (choice == 27) {
    hooked_loop(random);
  } else {
    on_an_executor(random, depth);
  }
  context_value = outer_context;
}

}  // namespace stress

using namespace stress;

bool parlane::core::delivers(wake /*site*/) noexcept { return true; }

void parlane::core::on_step() noexcept {
  // Relaxed, so that the injection itself orders nothing and hides no race.
  const unsigned odds = yield_odds.load(std::memory_order_relaxed);
  thread_local unsigned state = seed;
  state = state * 1664525 + 1013904223;
  if (odds != 0 && (state >> 8) % odds == 0) std::this_thread::yield();
}

int main(int argc, char** argv) {
  const long seconds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 3;
  if (argc > 2) seed = static_cast<unsigned>(std::strtoul(argv[2], nullptr, 10));
  if (seconds < 1) {
    std::fprintf(stderr, "stress: \"%s\" is not a number of seconds\n", argv[1]);
    return 2;
  }

  const auto registration =
      parlane::register_context([] { return context_value; },
                                [](unsigned value) { return std::exchange(context_value, value); },
                                [](unsigned saved) { context_value = saved; });
  parlane::set_unhandled_exception_handler(
      // NOLINTNEXTLINE(performance-unnecessary-value-param): the handler's type
      [](std::exception_ptr) { check(false, "an exception went uncollected"); });

  const steady::time_point deadline = steady::now() + std::chrono::seconds(seconds);
  unsigned rounds = 0;
  while (steady::now() < deadline) {
    alarm(120);  // A round that hangs ends the program.
    run_round(rounds++);
  }
  std::printf("stress: %ld operations in %u rounds on %s, seed %u\n", operations.load(), rounds,
              parlane::backend_name(), seed);
}
