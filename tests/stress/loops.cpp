// Loops, reductions and run_concurrent().
#include <algorithm>
#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "stress.hpp"

namespace stress {
namespace {

/// The threads in the innermost bodies below one loop.
struct crowd {
  crowd* outer;
  int most;
  std::atomic<int> present{0};
};

void descend(rng& random, crowd* outer, int levels) {
  if (levels == 0) {
    // Relaxed, so that it orders nothing and hides no race.
    for (crowd* each = outer; each != nullptr; each = each->outer) {
      check(each->present.fetch_add(1, std::memory_order_relaxed) < each->most,
            "a loop and those inside it have more threads than its count");
    }
    if (pick(random, 0, 7) == 0) std::this_thread::yield();
    for (crowd* each = outer; each != nullptr; each = each->outer) {
      each->present.fetch_sub(1, std::memory_order_relaxed);
    }
    return;
  }
  crowd own{outer, outer == nullptr ? pick(random, 2, 12) : pick(random, 1, outer->most)};
  const unsigned base = random();
  std::vector<int> lane_in_use(own.most);
  std::vector<int> marks(pick(random, 2, 6));
  const parlane::options opts = any_options(random).grain(1).align(1).threads(own.most);
  parlane::parallel_for(0, marks.size(), opts, [&](index_t begin, index_t end) {
    const int lane = parlane::get_thread_num();
    check(lane >= 0 && lane < own.most && lane_in_use[lane]++ == 0, "a bad lane at a lower count");
    for (index_t i = begin; i < end; ++i) {
      rng below = branch(base, i);
      descend(below, &own, levels - 1);
      ++marks[i];
    }
    --lane_in_use[lane];
  });
  for (const int mark : marks) check(mark == 1, "an item at a lower count did not run once");
}

}  // namespace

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
      maybe_nest(base, i, 2 * n, depth);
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

void lowered_loops(rng& random) { descend(random, nullptr, pick(random, 2, 3)); }

void concurrent_calls(rng& random, int depth) {
  const int count = pick(random, 1, 5);
  const int failing = pick(random, 0, 15);
  const unsigned base = random();
  const unsigned context = context_value;
  std::atomic<int> arrived{0};
  std::vector<int> marks(count);
  index_t failed = -1;
  try {
    parlane::run_concurrent(count, [&](int index) {
      check(parlane::get_thread_num() == index && context_value == context,
            "a concurrent call has the wrong state");
      for (++arrived; arrived < count;) std::this_thread::yield();
      maybe_nest(base, index, 2 * count, depth);
      ++marks[index];
      if (index == failing) throw planned_failure{index};
    });
  } catch (const planned_failure& failure) {
    failed = failure.at;
  }
  check(failed == (failing < count ? failing : -1), "concurrent calls gave the wrong exception");
  check(std::count(marks.begin(), marks.end(), 1) == count, "a concurrent call did not run once");
}

}  // namespace stress
