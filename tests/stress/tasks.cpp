// Futures, groups, streams and events. Marks are plain memory, for ThreadSanitizer to check.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

#include "stress.hpp"

namespace stress {
namespace {

/// It does not read the exception. A worker may be the last to let go of a stream's, and
/// ThreadSanitizer cannot see the counting in the C++ runtime that makes this safe.
bool fails(parlane::stream& queue) {
  try {
    queue.synchronize();
  } catch (const planned_failure&) {
    return true;
  }
  return false;
}

void grow_tree(rng& random, int levels, int depth) {
  const unsigned base = random();
  const unsigned context = context_value;
  std::vector<int> marks(pick(random, 1, 4));
  {
    parlane::task_group group;
    for (std::size_t i = 0; i < marks.size(); ++i) {
      group.run([&, i] {
        check(!parlane::in_parallel_region() && context_value == context,
              "a group's task has the wrong state");
        rng own = branch(base, static_cast<index_t>(i));
        levels > 1 ? grow_tree(own, levels - 1, depth) : maybe_nest(own(), 0, 20, depth);
        if (pick(own, 0, 3) == 0) return group.run([&, i] { ++marks[i]; });
        ++marks[i];
      });
    }
    if (pick(random, 0, 1) == 0) check(group.wait(), "a sound group skipped a task");
  }
  for (const int mark : marks) check(mark == 1, "a group's task did not run exactly once");
}

}  // namespace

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

void group_tree(rng& random, int depth) { grow_tree(random, pick(random, 1, 3), depth); }

/// One task cancels the group, throws, or lets the exception of a nested group through.
void halted_group(rng& random) {
  parlane::task_group group;
  for (int use = 0; use < 2; ++use) {
    const int n = pick(random, 1, 20);
    const int at = pick(random, 0, n);
    const int way = pick(random, 0, 2);
    std::vector<int> marks(n);
    for (int i = 0; i < n; ++i) {
      group.run([&, i] {
        ++marks[i];
        if (i != at) return;
        if (way == 0) return group.cancel();
        if (way == 1) throw planned_failure{i};
        parlane::task_group inner;
        inner.run([i] { throw planned_failure{i}; });
        inner.wait();
      });
    }
    bool all_ran = false;
    const index_t failed = failure_of([&] { all_ran = group.wait(); });
    check(failed == (at < n && way != 0 ? at : -1), "a group gave the wrong exception");
    check(failed >= 0 || all_ran == (std::count(marks.begin(), marks.end(), 1) == n),
          "a group's result does not match the tasks that ran");
    check(!group.is_cancelled(), "a group is not as new after its wait");
  }
}

void group_with_many_waiters(rng& random) {
  const int n = pick(random, 1, 20);
  const int failing = pick(random, 0, 3 * n);
  std::vector<int> marks(n);
  parlane::task_group group;
  for (int i = 0; i < n; ++i) {
    group.run([&, i] {
      if (i % 3 == 0) std::this_thread::yield();
      if (i == failing) throw planned_failure{i};
      ++marks[i];
    });
  }
  std::atomic<int> rethrown{0};
  parlane::run_concurrent(pick(random, 2, 4), [&](int /*waiter*/) {
    bool all_ran = false;
    if (failure_of([&] { all_ran = group.wait(); }) >= 0) ++rethrown;
    const int ran = std::accumulate(marks.begin(), marks.end(), 0);
    check(failing < n || (all_ran && ran == n), "a waiter returned before the group's tasks");
  });
  check(rethrown == (failing < n ? 1 : 0), "a group's exception did not go to one waiter");
}

/// Each task follows the last of its stream, and often waits for an earlier one of any stream.
void stream_graph(rng& random, int depth) {
  const int n = pick(random, 1, 24);
  const unsigned base = random();
  std::vector<parlane::stream> streams(pick(random, 1, 4));
  std::vector<int> last_in(streams.size(), -1);
  std::vector<parlane::event> after(n);
  std::vector<int> marks(n);
  for (int i = 0; i < n; ++i) {
    const std::size_t chosen = random() % streams.size();
    const int awaited = i > 0 && pick(random, 0, 1) == 0 ? pick(random, 0, i - 1) : -1;
    if (awaited >= 0) streams[chosen].wait(after[awaited]);
    streams[chosen].launch([&, i, awaited, previous = std::exchange(last_in[chosen], i)] {
      for (const int before : {previous, awaited}) {
        check(before < 0 || marks[before] == 1, "a stream's task ran too early");
      }
      maybe_nest(base, i, 2 * n, depth);
      ++marks[i];
    });
    after[i] = streams[chosen].record();
  }
  if (pick(random, 0, 3) == 0) streams.clear();
  const auto wait_for_some = [&](int waiter) {
    rng own = branch(base, n + waiter);
    const int i = pick(own, 0, n - 1);
    if (!after[i].wait_for(std::chrono::microseconds(pick(own, 0, 50)))) after[i].wait();
    check(after[i].ready() && marks[i] == 1, "an event was reached too early");
  };
  pick(random, 0, 3) == 0 ? parlane::run_concurrent(3, wait_for_some) : wait_for_some(0);
  for (parlane::stream& each : streams) each.synchronize();
  for (const int last : last_in) {
    if (streams.empty() && last >= 0) after[last].wait();
  }
  check(std::count(marks.begin(), marks.end(), 1) == n, "a stream's task did not run once");
}

void failing_stream(rng& random) {
  const int n = pick(random, 1, 10);
  const int at = pick(random, 0, n - 1);
  int ran = 0;
  parlane::stream source;
  parlane::stream sink;
  for (int i = 0; i < n; ++i) {
    source.launch([&, i] { i == at ? throw planned_failure{i} : ++ran; });
  }
  sink.wait(source.record());
  sink.launch([] { check(false, "a task ran after the failure that it waited for"); });
  check(fails(sink), "a failure did not cross an event");
  check(fails(source) && ran == at, "a stream did not fail where its task threw");
  source.launch([&] { ++ran; });
  source.synchronize();
  check(ran == at + 1, "a stream did not recover");
}

}  // namespace stress
