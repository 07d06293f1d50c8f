// Where workers are pinned, and which thread a fixed chunk runs on.
#include <algorithm>
#include <set>

#include "support/os_linux.hpp"
#include "support/sleeper.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

using numbers = std::vector<int>;

std::vector<numbers> cpus_of_lanes(int count) {
  std::vector<numbers> cpus(count);
  on_every_lane(count, [&](int lane) { cpus[lane] = allowed_cpus(); });
  return cpus;
}

void expect_pinned(int count) {
  const numbers all = allowed_cpus();
  const std::vector<numbers> cpus = cpus_of_lanes(count);
  EXPECT_EQ(cpus[0], all);
  std::set<int> used;
  for (int lane = 1; lane < count; ++lane) {
    ASSERT_EQ(cpus[lane].size(), owns_loop_threads() ? 1 : all.size());
    EXPECT_EQ(std::count(all.begin(), all.end(), cpus[lane][0]), 1);
    used.insert(cpus[lane][0]);
  }
  const std::size_t distinct = std::min<std::size_t>(all.size(), count - 1);
  EXPECT_EQ(used.size(), owns_loop_threads() ? distinct : 1);
  if (owns_task_threads() && !PARLANE_SINGLE_POOL)
    in_a_task([&] { EXPECT_EQ(allowed_cpus(), all); });
}

void expect_free(int count) { EXPECT_EQ(cpus_of_lanes(count), std::vector(count, allowed_cpus())); }

/// The chunks are far too short for a helper to come in time by chance.
numbers threads_of_chunks(int count) {
  numbers threads(count, -1);
  parallel_for(0, count, fixed().threads(count),
               [&](index_t i, index_t) { threads[i] = this_thread(); });
  return threads;
}

void expect_steady_threads(int count) {
  const numbers first = threads_of_chunks(count);
  EXPECT_EQ(std::set<int>(first.begin(), first.end()).size(), first.size());
  for (int round = 0; round < 30; ++round) {
    if (round % 3 == 0) pause_us(200 * round);
    if (round % 5 == 0) expect_loops_work();
    ASSERT_EQ(threads_of_chunks(count), first) << round;
  }
}

bool has_own_team() { return !nested_loops_get_helpers(); }

TEST(L14_placement, pins_loop_workers_and_lets_them_go) {
  for (const placement where : {placement::compact, placement::spread}) {
    expect_free(4);
    set_placement(where);
    EXPECT_EQ(get_placement(), where);
    expect_pinned(4);
    set_placement(placement::none);
  }
  expect_free(4);
}

TEST(L14_placement, reaches_a_worker_that_was_at_work_when_it_changed) {
  while_helpers_are_held(3, [] { set_placement(placement::compact); });
  EXPECT_TRUE(eventually([] {
    const std::vector<numbers> cpus = cpus_of_lanes(3);
    return !owns_loop_threads() || (cpus[1].size() == 1 && cpus[2].size() == 1);
  }));
}

TEST(L14_placement, stays_inside_the_mask) {
  const numbers all = allowed_cpus();
  allow_cpus({all.back()});
  expect_silent({"PARLANE_PLACEMENT=spread"}, [] { expect_pinned(3); });
  allow_cpus(all);
}

TEST(L14_placement, keeps_each_fixed_chunk_on_its_thread) {
  if (!owns_loop_threads() && !has_own_team()) GTEST_SKIP() << "oneTBB chooses its threads";
  for (const int count : {2, 6}) {
    set_num_threads(count);
    // Workers in other lanes than they will have.
    on_threads(3, [](int) { expect_loops_work(); });
    set_placement(count == 2 ? placement::compact : placement::spread);
    expect_steady_threads(count);
  }
}

TEST(L14_placement, so_does_openmps_own_binding) {
  if (!has_own_team()) GTEST_SKIP() << "only for OpenMP";
  in_child({"OMP_PROC_BIND=true", "OMP_WAIT_POLICY=passive", "PARLANE_NUM_THREADS=3"},
           [] { expect_steady_threads(3); });
}

TEST(L14_placement, a_chunk_whose_thread_is_taken_runs_elsewhere) {
  set_placement(placement::compact);
  for (const int held : {2, 4}) {
    while_helpers_are_held(held, [] {
      const numbers threads = threads_of_chunks(4);
      EXPECT_EQ(std::count(threads.begin(), threads.end(), -1), 0);
      expect_loops_work();
    });
  }
  on_threads(4, [](int) { expect_loops_work(); });
  if (!owns_loop_threads()) return;
  await_sleeping_workers();
  expect_steady_threads(4);
}

TEST(L14_placement, comes_from_the_environment) {
  expect_silent({"PARLANE_PLACEMENT=\"Compact\" "}, [] {
    expect_info("placement: compact\n");
    expect_pinned(3);
  });
  const std::string errors = in_child({"PARLANE_PLACEMENT=close"}, [] {
    expect_info("placement: none\n");
    expect_refused("3", [] { set_placement(static_cast<placement>(3)); });
    expect_free(3);
  });
  expect_one_warning(errors, "PARLANE_PLACEMENT", "close");
}

}  // namespace
}  // namespace parlane_test
