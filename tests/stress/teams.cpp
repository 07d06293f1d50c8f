// Teams of whatever size they get, which meet, share, nest and fail.
#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "stress.hpp"

namespace stress {

void team_of_steps(rng& random, int depth) {
  const int steps = pick(random, 0, 6);
  const int failing = pick(random, 0, 30);
  const unsigned base = random();
  const unsigned context = context_value;
  std::vector<int> items(pick(random, 1, 60));
  std::atomic<int> members{0};
  const auto member = [&](parlane::team& own) {
    ++members;
    check(parlane::get_thread_num() == own.rank() && own.size() <= parlane::get_num_threads() &&
              context_value == context,
          "a member has the wrong state");
    for (int step = 0; step < steps; ++step) {
      maybe_nest(base + step, own.rank(), 8 * own.size(), depth);
      if (step == failing && own.rank() == own.size() - 1) throw planned_failure{step};
      const auto advance = [&](index_t begin, index_t end) {
        for (; begin < end; ++begin) check(items[begin]++ == step, "a team's steps overlapped");
      };
      rng same = branch(base, step);
      if (pick(same, 0, 2) == 0) {
        own.single([&] { advance(0, static_cast<index_t>(items.size())); });
      } else {
        own.share(0, items.size(), pick(same, 0, 4), advance);
      }
      check(members == own.size(), "a barrier was passed without a member");
    }
  };
  const index_t failed = failure_of([&] { parlane::run_team(member); });
  check(failed == (failing < steps ? failing : -1), "a team gave the wrong exception");
  // The others may have begun the step that fails.
  const auto is_right = [&](int n) {
    return n == std::min(steps, failing) || (failing < steps && n == failing + 1);
  };
  check(std::all_of(items.begin(), items.end(), is_right), "a team's step did not run once");
}

void hooked_loop(rng& random) {
  // Not on the stack, which a child that another thread forks gives to its own threads.
  const auto present = std::make_shared<std::atomic<int>>(0);
  const parlane::hook_registration hooks = parlane::on_thread_entry(
      [=] { ++*present; }, [=] { check((*present)-- > 0, "a thread left that had not entered"); });
  burst(random);
}

}  // namespace stress
