// stream and event: order, waits between streams, failure and lifetime.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "common.hpp"

namespace parlane_test {
namespace {

using namespace std::chrono_literals;

std::vector<int> first_integers(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

void must_not_run() { ADD_FAILURE() << "a task ran that should have been skipped"; }

TEST(stream, runs_tasks_in_order) {
  stream queue;
  queue.synchronize();
  for_each_interop_count([&] {
    std::vector<int> order;
    for (int i = 0; i < 3000; ++i) {
      queue.launch([&order, held = std::make_unique<int>(i)] { order.push_back(*held); });
      if (i % 700 == 0) queue.synchronize();
    }
    queue.synchronize();
    EXPECT_EQ(order, first_integers(3000));
  });
}

TEST(stream, keeps_the_order_of_each_thread_that_shares_it) {
  stream queue;
  std::vector<int> next(3);
  on_threads(3, [&](int thread) {
    for (int i = 0; i < 500; ++i) queue.launch([&, thread, i] { EXPECT_EQ(next[thread]++, i); });
    queue.synchronize();
    EXPECT_EQ(next[thread], 500);
  });
}

TEST(stream, runs_beside_other_streams_with_nobody_waiting) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool has no inter-op threads of its own";
  for_each_interop_count([] {
    std::vector<stream> streams(get_num_interop_threads());
    latch all_in(get_num_interop_threads() + 1);
    for (stream& each : streams) each.launch([&] { all_in.arrive_and_wait(); });
    all_in.arrive_and_wait();
    wait_for_tasks();
  });
}

TEST(stream, that_never_runs_dry_lets_others_have_the_only_thread) {
  set_num_interop_threads(1);
  struct repeater {
    stream& queue;
    std::atomic<bool>& stop;
    void operator()() const {
      if (!stop) queue.launch(*this);
    }
  };
  std::atomic<bool> stop{false};
  stream busy;
  busy.launch(repeater{busy, stop});
  stream().launch([&] { stop = true; });
  EXPECT_TRUE(eventually([&] { return stop.load(); }));
  stop = true;
  wait_for_tasks();
}

TEST(stream, runs_each_grid_after_the_one_before) {
  for_each_count([](int) {
    std::vector<int> cells(37 * 21);
    const auto expect_and_add = [&](int expected) {
      return [&cells, expected](const tile<2>& box) {
        for (index_t y = box.begin[0]; y < box.end[0]; ++y) {
          for (index_t x = box.begin[1]; x < box.end[1]; ++x) {
            EXPECT_EQ(cells[y * 21 + x]++, expected);
          }
        }
      };
    };
    stream queue;
    queue.launch({37, 21}, {8, 4}, expect_and_add(0));
    queue.launch({37, 21}, {1, 21}, options().grain(1), expect_and_add(1));
    queue.launch(tile_grid({37, 21}, {5, 5}), expect_and_add(2));
    expect_refused("-1", [&] { queue.launch({37, -1}, {8, 4}, expect_and_add(0)); });
    queue.synchronize();
    EXPECT_EQ(cells, std::vector<int>(37 * 21, 3));
  });
}

TEST(stream, runs_the_tiles_of_a_grid_in_parallel_and_fails_with_them) {
  latch all_in(4);
  stream queue;
  queue.launch({4}, {1}, fixed(), [&](const tile<1>& box) {
    all_in.arrive_and_wait();
    if (box.begin[0] == 3) throw failure{3};
  });
  queue.launch(must_not_run);
  EXPECT_EQ(failure_from([&] { queue.synchronize(); }), 3);
}

TEST(stream, tasks_have_the_state_of_the_call_to_launch) {
  stream queue;
  expect_state_of_the_queuing_call([&](action task) { queue.launch(task); },
                                   [&] { queue.synchronize(); });
}

/// Chains the streams by events, behind a task that waits until the chain is complete.
void expect_chain_in_order(int length, function_ref<void(stream&)> finish) {
  std::vector<stream> streams(length);
  std::vector<int> order;
  latch built;
  streams[0].launch([&] { built.wait(); });
  event previous;
  for (int i = 0; i < length; ++i) {
    streams[i].wait(previous);
    streams[i].launch([&order, i] { order.push_back(i); });
    previous = streams[i].record();
  }
  built.arrive();
  finish(streams.back());
  EXPECT_EQ(order, first_integers(length));
}

TEST(stream_waits, hold_no_thread_so_a_chain_finishes_on_one) {
  set_num_interop_threads(1);
  expect_chain_in_order(32, [](stream&) { wait_for_tasks(); });

  stream gated;
  while_task_threads_are_held([&] {
    std::vector<stream> waiting(32);
    gated.launch([] {});
    const event gate = gated.record();
    for (stream& each : waiting) each.wait(gate), each.launch([] {});
    waiting[7].synchronize();
    EXPECT_TRUE(gate.ready());
    EXPECT_FALSE(waiting[8].record().ready());
  });
}

TEST(stream_waits, of_any_depth_need_no_recursion) {
  expect_chain_in_order(20000, [](stream&) { wait_for_tasks(); });
  while_task_threads_are_held(
      [] { expect_chain_in_order(20000, [](stream& last) { last.synchronize(); }); });

  // No task between the waits, and no handle left to any stream or event but the last.
  latch built;
  event last;
  for (int i = 0; i < 100000; ++i) {
    stream link;
    if (i == 0) link.launch([&] { built.wait(), throw failure{1}; });
    link.wait(last);
    last = link.record();
  }
  built.arrive();
  EXPECT_EQ(failure_from([&] { last.wait(); }), 1);
}

TEST(stream_waits, order_a_random_graph) {
  for_each_interop_count([] {
    std::mt19937 random(get_num_interop_threads());
    std::vector<stream> streams(7);
    std::vector<int> done(2000);
    std::vector<event> after;
    for (int i = 0; i < 2000; ++i) {
      stream& chosen = streams[random() % streams.size()];
      const int needed = i - 1 - static_cast<int>(random() % 20);
      if (needed >= 0) chosen.wait(after[needed]);
      chosen.launch([&done, needed, i] { done[i] = needed < 0 ? 1 : done[needed]; });
      after.push_back(chosen.record());
      if (i % 300 == 0) after.back().wait();
    }
    on_threads(7, [&](int i) { streams[i].synchronize(); });
    EXPECT_EQ(done, std::vector<int>(2000, 1));
  });
}

TEST(stream_synchronize, inside_a_task_needs_no_other_thread) {
  set_num_interop_threads(1);
  in_a_task([] { expect_chain_in_order(32, [](stream& last) { last.synchronize(); }); });

  stream outer;
  outer.launch([] { expect_chain_in_order(3, [](stream& last) { last.record().wait(); }); });
  EXPECT_TRUE(outer.record().wait_for(std::chrono::seconds(test_timeout())));
}

TEST(stream_synchronize, runs_only_what_it_depends_on) {
  std::atomic<int> strangers{0};
  while_task_threads_are_held([&] {
    stream producer;
    stream consumer;
    int value = 0;
    stream().launch([&] { ++strangers; });
    producer.launch([&] { value = 1; });
    consumer.wait(producer.record());
    producer.launch([&] { ++strangers; });
    consumer.synchronize();
    EXPECT_EQ(value, 1);
    EXPECT_EQ(strangers, 0);
  });
  EXPECT_EQ(strangers, 2);
}

TEST(stream_synchronize, inside_the_streams_own_task_is_refused) {
  stream queue;
  queue.launch([&] { queue.synchronize(); });
  wait_for_tasks();
  EXPECT_THROW(queue.synchronize(), std::logic_error);
}

TEST(stream_failure, skips_the_rest_and_what_waits_on_it_until_synchronize) {
  const unhandled_log log;
  for_each_interop_count([] {
    stream source;
    stream early;
    stream late;
    stream later;
    int runs = 0;
    const auto captured = std::make_shared<int>();
    const event before = source.record();
    source.launch([] { throw failure{7}; });
    source.launch([captured] { must_not_run(); });
    const event after = source.record();
    early.wait(before);
    early.launch([&] { ++runs; });
    late.wait(after);
    late.launch(must_not_run);
    later.wait(late.record());
    later.launch(must_not_run);

    early.synchronize();
    before.wait();
    for (stream* failed : {&later, &source, &late}) {
      failed->launch(must_not_run);
      EXPECT_EQ(failure_from([&] { failed->synchronize(); }), 7);
      failed->launch([&] { ++runs; });
      failed->synchronize();
    }
    EXPECT_EQ(runs, 4);
    EXPECT_EQ(captured.use_count(), 1);
    EXPECT_TRUE(after.ready());
    EXPECT_EQ(failure_from([&] { after.wait(); }), 7);
  });
  wait_for_tasks();
  EXPECT_EQ(log.count, 0);
}

TEST(stream_failure, that_nobody_collects_goes_to_the_handler_once) {
  const unhandled_log log;
  {
    stream source;
    stream dependent;
    source.launch([] { throw failure{8}; });
    dependent.wait(source.record());
  }
  wait_for_tasks();
  EXPECT_EQ(log.count, 1);
  EXPECT_EQ(log.last_id, 8);
}

TEST(stream_lifetime, destruction_neither_blocks_nor_cancels) {
  latch destroyed;
  std::vector<int> order;
  {
    stream first;
    stream second;
    first.launch([&] { destroyed.wait(), order.push_back(0); });
    second.wait(first.record());
    second.launch([&] { order.push_back(1); });
  }
  destroyed.arrive();
  wait_for_tasks();
  EXPECT_EQ(order, first_integers(2));
}

TEST(stream_lifetime, moving_takes_the_work_along) {
  stream first;
  first.launch([] { throw failure{9}; });
  stream second;
  second = std::move(first);
  EXPECT_EQ(failure_from([&] { second.synchronize(); }), 9);
  EXPECT_THROW(first.synchronize(), std::logic_error);  // NOLINT(bugprone-use-after-move)
}

TEST(event, is_queried_and_timed_out_without_running_anything) {
  stream queue;
  event point;
  EXPECT_TRUE(point.ready());
  EXPECT_TRUE(queue.record().ready());
  while_task_threads_are_held([&] {
    queue.launch([] { pause_us(2000); });
    point = queue.record();
    EXPECT_FALSE(point.ready());
    EXPECT_FALSE(point.wait_for(-1s));
    const auto start = std::chrono::steady_clock::now();
    EXPECT_FALSE(point.wait_for(3ms));
    EXPECT_GE(std::chrono::steady_clock::now() - start, 3ms);
  });
  EXPECT_TRUE(point.ready());
  queue.launch([] { pause_us(2000); });
  EXPECT_TRUE(queue.record().wait_for(std::chrono::hours::max()));
}

TEST(event, has_the_time_at_which_it_was_reached) {
  const auto outside = std::chrono::steady_clock::now();
  std::chrono::nanoseconds inside{};
  stream queue;
  const event start = queue.record();
  queue.launch([&] {
    const auto began = std::chrono::steady_clock::now();
    pause_us(3000);
    inside = std::chrono::steady_clock::now() - began;
  });
  const event stop = queue.record();
  const std::chrono::nanoseconds elapsed = stop.elapsed_since(start);
  EXPECT_GE(elapsed, inside);
  EXPECT_LE(elapsed, std::chrono::steady_clock::now() - outside);
  EXPECT_EQ(start.elapsed_since(stop), -elapsed);
  EXPECT_THROW(static_cast<void>(stop.elapsed_since(event())), std::logic_error);
}

TEST(groups_and_streams, follow_a_borrowed_executor_and_are_not_stuck_behind_it) {
  std::vector<work_item> submitted;
  const executor host(1, [&](work_item item) { submitted.push_back(item); });
  task_group group;
  stream queue;
  int runs = 0;
  const auto queue_one_each = [&] {
    const scoped_executor borrowed(host, executor_use::tasks);
    group.run([&] { ++runs; });
    queue.launch([&] { ++runs; });
  };
  const auto run_submitted = [&] {
    for (const work_item item : std::exchange(submitted, {})) item();
  };
  queue_one_each();
  run_submitted();
  EXPECT_EQ(runs, 2);

  queue_one_each();
  group.wait();
  queue.synchronize();
  EXPECT_EQ(runs, 4);
  latch on_own_threads(2);
  group.run([&] { on_own_threads.arrive(); });
  queue.launch([&] { on_own_threads.arrive(); });
  on_own_threads.wait();
  run_submitted();
  wait_for_tasks();
}

}  // namespace
}  // namespace parlane_test
