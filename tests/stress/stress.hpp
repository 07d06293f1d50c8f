// The operations that the stress program mixes, and what they share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <parlane/parlane.hpp>
#include <random>

namespace stress {

using parlane::index_t;
using rng = std::minstd_rand;

inline unsigned seed = 1;
/// Registered as a context.
inline thread_local unsigned context_value = 0;

struct planned_failure {
  index_t at;
};

/// Where the failure that `work` throws was planned, or -1 if it returns.
template <class Work>
index_t failure_of(Work work) {
  try {
    work();
  } catch (const planned_failure& failure) {
    return failure.at;
  }
  return -1;
}

inline void check(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "stress: %s (seed %u)\n", what, seed);
  std::abort();
}

inline int pick(rng& random, int low, int high) {
  return low + static_cast<int>(random() % static_cast<unsigned>(high - low + 1));
}

inline rng branch(unsigned base, index_t index) {
  return rng((base + static_cast<unsigned>(index)) * 2654435761U);
}

inline parlane::options any_options(rng& random) {
  parlane::options opts;
  if (pick(random, 0, 3) != 0) opts = opts.grain(pick(random, 0, 9));
  if (pick(random, 0, 3) == 0) opts = opts.schedule(parlane::schedule::fixed);
  if (pick(random, 0, 7) == 0) opts = opts.align(pick(random, 1, 8));
  return opts;
}

/// Runs one of those below. `depth` counts the operations around it.
void any_operation(rng& random, int depth);

/// Now and then, unless it is deep already, runs an operation that depends on `base` and `index`.
inline void maybe_nest(unsigned base, index_t index, int odds, int depth) {
  rng own = branch(base, index);
  if (depth < 3 && pick(own, 0, odds) == 0) any_operation(own, depth + 1);
}

// loops.cpp
void covering_loop(rng& random, int depth);
void burst(rng& random);
void ordered_reduction(rng& random);
void throwing_reduction(rng& random);
void stopped_loop(rng& random);
void lowered_loops(rng& random);
void concurrent_calls(rng& random, int depth);

// forks.cpp
void mixed_tree(rng& random, int depth);
void halted_scope(rng& random);
void escaping_scope(rng& random);

// tasks.cpp
void task_chain(rng& random, int depth);
void group_tree(rng& random, int depth);
void halted_group(rng& random);
void group_with_many_waiters(rng& random);
void stream_graph(rng& random, int depth);
void failing_stream(rng& random);

// teams.cpp
void team_of_steps(rng& random, int depth);
void hooked_loop(rng& random);

// hosts.cpp
void on_an_executor(rng& random, int depth);
/// Returns once the threads that executors have started are out of parlane.
void await_hosts();

}  // namespace stress
