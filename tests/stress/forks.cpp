// parallel_invoke() and task_scope.
#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "stress.hpp"

namespace stress {
namespace {

/// The marks are plain memory, so that ThreadSanitizer checks the ordering.
struct tree {
  void visit(int first, int last) {
    if (last - first == 1) {
      check(context_value == context, "a leaf has the wrong context");
      ++marks[first];
      maybe_nest(base, first, 2 * static_cast<int>(marks.size()), depth);
      return;
    }
    rng random = branch(base, first * 1000 + last);
    const int middle = pick(random, first + 1, last - 1);
    const auto left = [=] { visit(first, middle); };
    const auto right = [=] { visit(middle, last); };
    const int way = pick(random, 0, 3);
    if (way == 0)
      return parlane::parallel_invoke(
          left, [] {}, right);
    if (way == 1) return whole.run(left), right();
    const parlane::scoped_threads count(pick(random, 0, 7) == 0 ? pick(random, 1, 12)
                                                                : parlane::get_num_threads());
    parlane::task_scope scope;
    scope.run(left);
    way == 2 ? right() : scope.run(right);
    check(scope.wait(), "a scope skipped a task for no reason");
  }

  unsigned base;
  int depth;
  std::vector<int> marks;
  unsigned context = context_value;
  parlane::task_scope whole{};
};

}  // namespace

void mixed_tree(rng& random, int depth) {
  const int n = pick(random, 1, depth == 0 ? 200 : 10);
  tree all{static_cast<unsigned>(random()), depth, std::vector<int>(n)};
  all.visit(0, n);
  check(all.whole.wait(), "a scope skipped a task for no reason");
  check(std::count(all.marks.begin(), all.marks.end(), 1) == n, "a leaf did not run exactly once");
}

void halted_scope(rng& random) {
  const int n = pick(random, 1, 50);
  const int at = pick(random, 0, n);
  const bool throws = pick(random, 0, 1) == 0;
  std::atomic<int> done{0};
  parlane::task_scope scope;
  for (int i = 0; i < n; ++i) {
    scope.run([&, i] {
      if (i == at) throws ? throw planned_failure{at} : scope.cancel();
      parlane::task_scope inner;
      inner.run([&] { parlane::parallel_invoke([&] { ++done; }, [&] { ++done; }); });
    });
  }
  bool all_ran = false;
  const index_t failed = failure_of([&] { all_ran = scope.wait(); });
  check(failed == (at < n && throws ? at : -1), "a scope gave the wrong exception");
  check(all_ran == (done == 2 * n), "a scope's result does not match the work done");
  check(!scope.is_cancelled(), "a scope is not as new after its wait");
}

/// A body hands its scope to other threads, which use it while the body ends.
void escaping_scope(rng& random) {
  const int users = pick(random, 1, 3);
  const int tasks = pick(random, 0, 10);
  std::unique_ptr<parlane::task_scope> scope;
  std::vector<parlane::future<void>> others;
  std::vector<int> marks(tasks);
  const auto use = [&] {
    int runs = 0;
    scope->run([&] { ++runs; });
    check(scope->wait() && runs == 1, "a waiter returned before its task");
  };
  const auto make = [&] {
    scope = std::make_unique<parlane::task_scope>();
    for (int& mark : marks) scope->run([&mark] { ++mark; });
    for (int user = 0; user < users; ++user) others.push_back(parlane::launch(use));
  };
  parlane::parallel_invoke([] {}, make);
  for (parlane::future<void>& other : others) other.get();
  check(std::count(marks.begin(), marks.end(), 1) == tasks, "an escaped scope lost a task");
}

}  // namespace stress
