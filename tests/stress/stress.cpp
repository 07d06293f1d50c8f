// Mixes everything that the API offers from many threads, while yields are injected at the steps of
// the lock-free protocols, and checks every result.
//
//   stress [SECONDS [SEED]]
//
// The seed fixes what each thread does. The interleaving is still the system's.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <parlane/parlane.hpp>
#include <random>
#include <thread>
#include <vector>

#include "core/sync/steps.hpp"

namespace {

using parlane::index_t;
using rng = std::minstd_rand;
using steady = std::chrono::steady_clock;

#if defined(__SANITIZE_THREAD__)
#define STRESS_UNDER_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define STRESS_UNDER_TSAN 1
#endif
#endif

unsigned seed = 1;
std::atomic<long> operations{0};
/// One step in this many yields; 0 for none. It varies, since races need both calm and storm.
std::atomic<unsigned> yield_odds{0};
thread_local unsigned context_value = 0;

void check(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "stress: %s (seed %u)\n", what, seed);
  std::abort();
}

int pick(rng& random, int low, int high) {
  return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
}

rng branch(unsigned base, index_t index) {
  return rng((base + static_cast<unsigned>(index)) * 2654435761U);
}

parlane::options any_options(rng& random) {
  parlane::options opts;
  if (pick(random, 0, 3) != 0) opts = opts.grain(pick(random, 0, 9));
  if (pick(random, 0, 3) == 0) opts = opts.schedule(parlane::schedule::fixed);
  if (pick(random, 0, 7) == 0) opts = opts.align(pick(random, 1, 8));
  return opts;
}

void any_operation(rng& random, int depth);

/// The marks are plain memory, so that ThreadSanitizer checks the ordering that loops promise.
void covering_loop(rng& random, int depth) {
  const int n = pick(random, 0, depth == 0 ? 300 : 20);
  const unsigned base = random();
  const unsigned context = context_value;
  const parlane::scoped_threads hold(parlane::get_num_threads());
  std::vector<int> marks(n);
  std::vector<int> lane_in_use(parlane::get_num_threads());
  parlane::parallel_for(0, n, any_options(random), [&](index_t begin, index_t end) {
    const int lane = parlane::get_thread_num();
    check(begin < end && lane < static_cast<int>(lane_in_use.size()), "a bad chunk or lane");
    check(lane_in_use[lane]++ == 0, "two chunks share a lane");
    check(context_value == context, "a body has the wrong context");
    for (index_t i = begin; i < end; ++i) {
      ++marks[i];
      rng own = branch(base, i);
      if (depth < 3 && pick(own, 0, 2 * n) == 0) any_operation(own, depth + 1);
    }
    check(parlane::get_thread_num() == lane, "the lane was not restored");
    --lane_in_use[lane];
  });
  check(std::count(marks.begin(), marks.end(), 1) == n, "an item did not run exactly once");
}

/// Short loops back to back, which helpers meet while they linger.
void burst(rng& random) {
  std::vector<int> sums(pick(random, 2, 64));
  const int loops = pick(random, 1, 100);
  const int work = pick(random, 0, 1) * pick(random, 0, 300);
  for (int round = 0; round < loops; ++round) {
    parlane::parallel_for(0, sums.size(), 1, [&](index_t begin, index_t end) {
      for (index_t i = begin; i < end; ++i) {
        check(sums[i]++ == round, "a loop overlapped the one before");
        for (volatile int spin = 0; spin < work;) spin = spin + 1;
      }
    });
  }
}

/// Each partial is the range that it covers, so a wrong order or a gap shows.
void ordered_reduction(rng& random) {
  using range = std::vector<index_t>;
  const int n = pick(random, 1, 500);
  const range whole = parlane::parallel_reduce(
      0, n, any_options(random), range(),
      [](index_t begin, index_t end, const range& /*identity*/) {
        return range{begin, end};
      },
      [](const range& left, const range& right) {
        check(left[1] == right[0], "partials were combined out of order");
        return range{left[0], right[1]};
      });
  check(whole == range{0, n}, "a reduction missed leaves");
}

struct planned_failure {
  index_t at;
};

void throwing_reduction(rng& random) {
  const int n = pick(random, 1, 200);
  const index_t at = pick(random, 0, n - 1);
  const auto alive = std::make_shared<int>();
  try {
    static_cast<void>(parlane::parallel_reduce(
        0, n, any_options(random), alive,
        [&](index_t begin, index_t end, std::shared_ptr<int> partial) {
          if (begin <= at && at < end) throw planned_failure{at};
          return partial;
        },
        [](std::shared_ptr<int> left, const std::shared_ptr<int>& /*right*/) { return left; }));
    check(false, "an exception was lost");
  } catch (const planned_failure& failure) {
    check(failure.at == at && alive.use_count() == 1, "a failed reduction leaked a partial");
  }
}

void stopped_loop(rng& random) {
  const int n = pick(random, 1, 200);
  const index_t at = pick(random, 0, n);
  const parlane::stop_source source;
  const parlane::options opts =
      pick(random, 0, 1) == 0 ? any_options(random).stop(source.get_token())
                              : any_options(random).poll([&] { return source.stop_requested(); });
  std::atomic<index_t> done{0};
  bool stopped = false;
  try {
    parlane::parallel_for(0, n, opts, [&](index_t begin, index_t end) {
      if (begin <= at && at < end) source.request_stop();
      parlane::parallel_for(begin, end, 2, [&](index_t from, index_t to) { done += to - from; });
    });
  } catch (const parlane::cancelled&) {
    stopped = true;
  }
  check(stopped == (done != n), "cancelled does not match the work done");
}

void task_chain(rng& random, int depth) {
  const unsigned base = random();
  const unsigned context = context_value;
  const int links = pick(random, 0, 4);
  const int failing = pick(random, 0, 12);
  parlane::future<int> last = parlane::launch([=] {
    check(!parlane::in_parallel_region() && context_value == context, "a task has the wrong state");
    rng own = branch(base, 0);
    if (depth < 3) any_operation(own, depth + 1);
    return 0;
  });
  for (int link = 0; link < links; ++link) {
    last = last.then([=](int value) {
      if (link == failing) throw planned_failure{link};
      return value + 1;
    });
  }
  if (failing >= links && pick(random, 0, 5) == 0) return;
  if (depth == 0 && pick(random, 0, 1) == 0) {
    check(last.wait_for(std::chrono::minutes(1)), "a task that nobody runs made no progress");
  }
  try {
    check(last.get() == links && failing >= links, "a chain gave the wrong value");
  } catch (const planned_failure& failure) {
    check(failure.at == failing, "a chain gave the wrong exception");
  }
}

std::atomic<long> posts_pending{0};

void any_operation(rng& random, int depth) {
  operations.fetch_add(1, std::memory_order_relaxed);
  const unsigned outer_context = context_value;
  context_value = random();
  const parlane::scoped_threads count(pick(random, 0, 3) == 0 ? pick(random, 1, 12)
                                                              : parlane::get_num_threads());
  const int choice = pick(random, 0, 11);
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
  } else {
    task_chain(random, depth);
  }
  context_value = outer_context;
}

void fork_and_check(rng& random) {
  const pid_t child = fork();
  if (child == 0) {
#ifndef STRESS_UNDER_TSAN  // ThreadSanitizer supports no threads in the child of a threaded
                           // process.
    alarm(60);
    for (int i = 0; i < 5; ++i) any_operation(random, 0);
    parlane::wait_for_tasks();
#endif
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
  check(posts_pending == 0, "a posted task was lost");
}

}  // namespace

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
