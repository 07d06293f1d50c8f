// L5 to L8: what a body sees, and how a loop ends.
#include <stdexcept>

#include "support/support.hpp"

namespace parlane_test {
namespace {

void expect_outside_loops() {
  EXPECT_EQ(get_thread_num(), 0);
  EXPECT_FALSE(in_parallel_region());
}

/// Hands `run` each kind of loop of `body` over [0, n).
void for_each_kind(index_t n, body_ref body, function_ref<void(action)> run) {
  const auto fold = [&](index_t b, index_t e, int) { return body(b, e), 0; };
  run([&] { parallel_for(0, n, 1, body); });
  run([&] { parallel_for(0, n, body); });
  run([&] { parallel_for(0, n, fixed(), body); });
  run([&] { return parallel_reduce(0, n, 1, 0, fold, std::plus<>()); });
}

void for_each_kind(index_t n, body_ref body) {
  for_each_kind(n, body, [](action loop) { loop(); });
}

TEST(L5_lanes, running_chunks_have_distinct_lanes_below_the_count) {
  // Downwards too, so that the pool has more threads than the loop may use.
  for (const int count : {1, 2, 3, 4, 8, 3, 2}) {
    set_num_threads(count);
    std::vector<gauge> users(count);
    for_each_kind(64, [&](index_t, index_t) {
      const int lane = get_thread_num();
      ASSERT_TRUE(lane >= 0 && lane < count) << "lane " << lane << " at count " << count;
      users[lane].raise();
      pause_us(50);
      EXPECT_EQ(get_thread_num(), lane);
      users[lane].lower();
    });
    for (const gauge& lane : users) EXPECT_LE(lane.peak(), 1);
  }
}

TEST(L5_lanes, a_full_balanced_loop_uses_every_lane) {
  for_each_count([](int count) {
    std::vector<int> uses(count);
    latch all_in(count);
    parallel_for(0, count, 1, [&](index_t, index_t) {
      ++uses.at(get_thread_num());
      all_in.arrive_and_wait();
    });
    EXPECT_EQ(uses, std::vector<int>(count, 1));
  });
}

TEST(L5_lanes, lane_zero_of_an_outermost_loop_is_its_caller_and_has_work) {
  for_each_count([](int) {
    on_threads(3, [](int) {
      for (const options& opts : {options(), balanced().grain(1), fixed()}) {
        const chunk_log log;
        parallel_for(0, 40, opts, [&](index_t b, index_t e) { pause_us(30 * (e - b)), log(b, e); });
        EXPECT_EQ(log.chunks().at(0).lane, 0);
        for (const chunk& each : log.chunks()) {
          EXPECT_TRUE(each.lane != 0 || each.thread == this_thread());
        }
      }
    });
  });
}

TEST(L5_lanes, nested_loops_have_lanes_of_their_own) {
  for_each_count([](int count) {
    parallel_for(0, 3, 1, [&](index_t, index_t) {
      std::vector<gauge> users(count);
      for_each_kind(16, [&](index_t, index_t) {
        gauge& lane = users.at(get_thread_num());
        lane.raise();
        pause_us(20);
        lane.lower();
      });
      for (const gauge& lane : users) EXPECT_LE(lane.peak(), 1);
    });
  });
}

TEST(L5_lanes, the_lane_is_zero_outside_loops) {
  expect_outside_loops();
  on_every_lane(4, [](int) { on_threads(1, [](int) { expect_outside_loops(); }); });
  expect_outside_loops();
  EXPECT_EQ(failure_from([] { on_every_lane(4, [](int) { throw failure{1}; }); }), 1);
  expect_outside_loops();
}

TEST(L5_lanes, the_inline_path_is_lane_zero_and_keeps_the_region_flag) {
  on_every_lane(4, [](int) {
    const auto check = [](index_t, index_t) {
      EXPECT_EQ(get_thread_num(), 0);
      EXPECT_TRUE(in_parallel_region());
    };
    for_each_kind(1, check);
    parallel_for(0, 100, options().threads(1), check);
  });
  for_each_kind(1, [](index_t, index_t) { expect_outside_loops(); });
}

TEST(L5_lanes, lane_count_and_region_are_restored_after_a_nested_loop) {
  on_every_lane(3, [](int lane) {
    const auto then_check = [lane](action loop) {
      failure_from(loop);
      EXPECT_EQ(get_thread_num(), lane);
      EXPECT_EQ(get_num_threads(), 3);
      EXPECT_TRUE(in_parallel_region());
    };
    for (const index_t n : {1, 50}) {
      for_each_kind(n, chunk_log(), then_check);
      for_each_kind(
          n, [](index_t, index_t) { throw failure{1}; }, then_check);
      then_check([&] { parallel_for(0, n, options().threads(2), chunk_log()); });
    }
  });
}

TEST(L5_lanes, a_body_sees_the_count_that_its_loop_began_with) {
  for_each_count([](int count) {
    for (const index_t n : {1, 2, 40}) {
      const auto body = [&](index_t, index_t) {
        set_num_threads(7);
        EXPECT_EQ(get_num_threads(), count);
        EXPECT_LT(get_thread_num(), count);
      };
      for_each_kind(n, body, [&](action loop) {
        set_num_threads(count);
        loop();
        EXPECT_EQ(get_num_threads(), 7);
      });
    }
  });
}

TEST(L5_lanes, every_loop_off_the_inline_path_is_a_region) {
  for_each_count([](int count) {
    const auto check = [&](index_t, index_t) { EXPECT_EQ(in_parallel_region(), count > 1); };
    for_each_kind(2, check);
    for_each_kind(100, check);
    parallel_for(0, 2, options().grain(1).poll([] { return false; }),
                 [](index_t, index_t) { EXPECT_TRUE(in_parallel_region()); });
  });
}

/// Can be neither copied nor moved, and changes itself.
struct pinned_body {
  std::atomic<index_t> items{0};
  void operator()(index_t begin, index_t end) { items += end - begin; }
  int operator()(index_t begin, index_t end, int) { return (*this)(begin, end), 0; }
};

TEST(L6_the_body, is_never_copied) {
  for_each_count([](int) {
    pinned_body body;
    parallel_for(0, 100, 1, body);
    parallel_for(0, 100, 100, body);
    parallel_for(0, 100, body);
    parallel_for(0, 100, fixed(), body);
    EXPECT_EQ(parallel_reduce(0, 100, 1, 0, body, std::plus<>()), 0);
    EXPECT_EQ(body.items, 500);
    parallel_for(0, 100, 1, pinned_body());
  });
}

std::atomic<index_t> items_seen_by_function{0};
void count_items(index_t begin, index_t end) { items_seen_by_function += end - begin; }

TEST(L6_the_body, may_be_a_plain_function) {
  items_seen_by_function = 0;
  parallel_for(0, 100, 1, count_items);
  parallel_for(0, 100, 100, &count_items);
  EXPECT_EQ(items_seen_by_function, 200);
}

// The data is plain, so ThreadSanitizer also checks the ordering in both directions.
TEST(L6_the_body, sees_earlier_writes_and_its_own_are_visible_afterwards) {
  for_each_count([](int) {
    std::vector<int> values(512);
    for (int round = 0; round < 200; ++round) {
      for (int& value : values) ++value;
      parallel_for(0, values.size(), round % 2 == 0 ? fixed() : balanced().grain(8),
                   [&](index_t b, index_t e) {
                     for (index_t i = b; i < e; ++i) ++values[i];
                   });
      ASSERT_EQ(values, std::vector<int>(512, 2 * (round + 1)));
    }
  });
}

TEST(L6_the_body, has_ended_on_every_helper_when_the_call_returns) {
  for_each_count([](int count) {
    std::vector<int> finished(count);
    latch caller_finished;
    on_every_lane(count, [&](int lane) {
      if (lane == 0) {
        caller_finished.arrive();
      } else {
        caller_finished.wait();
        pause_us(5000);
      }
      finished[lane] = 1;
    });
    EXPECT_EQ(finished, std::vector<int>(count, 1));
  });
}

TEST(L7_caller_alone, finishes_while_another_loop_holds_every_helper) {
  in_child([] {
    set_num_threads(4);
    while_helpers_are_held(4, [] {
      const chunk_log log;
      for_each_kind(100, log);
      EXPECT_EQ(log.items(), 400U);
      EXPECT_TRUE(log.all_on(this_thread()));
    });
  });
}

TEST(L7_caller_alone, finishes_while_posted_tasks_block_the_loop_threads) {
  latch first_started;
  latch done;
  for (int i = 0; i < 32; ++i) {
    post([&] {
      first_started.arrive();
      done.wait();
    });
  }
  first_started.wait();
  for_each_count([](int) { expect_loops_work(); });
  done.arrive();
  wait_for_tasks();
}

TEST(L8_exceptions, the_type_and_value_survive_from_any_chunk) {
  for_each_count([](int) {
    for (const int thrower : {0, 57, 99}) {
      const auto body = [&](index_t b, index_t e) {
        if (b <= thrower && thrower < e) throw failure{thrower};
      };
      for_each_kind(100, body, [&](action loop) { EXPECT_EQ(failure_from(loop), thrower); });
      expect_loops_work();
    }
  });
}

TEST(L8_exceptions, a_derived_type_is_not_sliced) {
  const auto throw_on_helper = [](int lane) {
    if (lane == 1) throw std::out_of_range("row 12");
  };
  try {
    on_every_lane(2, throw_on_helper);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::out_of_range& error) {
    EXPECT_STREQ(error.what(), "row 12");
  }
}

TEST(L8_exceptions, one_of_many_is_rethrown_and_the_rest_are_destroyed) {
  for_each_count([](int count) {
    const auto shared = std::make_shared<int>();
    EXPECT_THROW(on_every_lane(count, [&](int) { throw std::shared_ptr<int>(shared); }),
                 std::shared_ptr<int>);
    EXPECT_EQ(shared.use_count(), 1);
    on_every_lane(count, [](int) { EXPECT_EQ(std::uncaught_exceptions(), 0); });
  });
}

TEST(L8_exceptions, a_lone_caller_starts_no_chunk_after_a_throw) {
  in_child([] {
    set_num_threads(4);
    while_helpers_are_held(4, [] {
      int calls = 0;
      const auto body = [&](index_t, index_t) { throw failure{++calls}; };
      for_each_kind(1000, body, [&](action loop) {
        calls = 0;
        EXPECT_EQ(failure_from(loop), 1);
        EXPECT_EQ(calls, 1);
      });
    });
  });
}

TEST(L8_exceptions, other_lanes_leave_their_unstarted_chunks) {
  set_num_threads(2);
  for (const int thrower : {0, 1}) {
    constexpr index_t n = 1 << 20;
    latch both_in(2);
    long pause = 1000;
    index_t survivors_items = 0;
    const auto body = [&](index_t b, index_t e) {
      both_in.arrive_and_wait();
      if (get_thread_num() == thrower) throw failure{1};
      survivors_items += e - b;
      // Ever longer, so that a slow thrower has seconds before the chunks run out.
      pause_us(pause *= 4);
    };
    EXPECT_EQ(failure_from([&] { parallel_for(0, n, 1, body); }), 1);
    EXPECT_LT(survivors_items, n / 2);
  }
}

TEST(L8_exceptions, the_rethrow_waits_for_running_chunks) {
  for_each_count([](int count) {
    for (const int thrower : {0, count - 1}) {
      latch throwing;
      std::atomic<int> finished{0};
      const auto work = [&](int lane) {
        if (lane == thrower) {
          throwing.arrive();
          throw failure{lane};
        }
        throwing.wait();
        pause_us(3000);
        ++finished;
      };
      EXPECT_EQ(failure_from([&] { on_every_lane(count, work); }), thrower);
      EXPECT_EQ(finished, count - 1);
    }
  });
}

TEST(L8_exceptions, an_inner_exception_crosses_the_outer_loop) {
  for_each_count([](int) {
    const auto outer = [](index_t, index_t outer_end) {
      parallel_for(0, 20, 1, [&](index_t, index_t e) {
        if (outer_end == 6 && e == 20) throw failure{5};
      });
    };
    EXPECT_EQ(failure_from([&] { parallel_for(0, 6, 1, outer); }), 5);
  });
}

TEST(L8_exceptions, a_caught_inner_exception_leaves_the_outer_loop_whole) {
  for_each_count([](int) {
    const chunk_log log;
    parallel_for(0, 20, 1, [&](index_t b, index_t e) {
      const auto inner = [] { parallel_for(0, 9, 1, [](index_t, index_t) { throw failure{2}; }); };
      EXPECT_EQ(failure_from(inner), 2);
      log(b, e);
    });
    log.expect_cover(0, 20);
  });
}

TEST(L8_exceptions, a_loop_nested_in_a_failed_one_still_does_all_its_work) {
  latch throwing;
  const auto work = [&](int lane) {
    if (lane == 0) {
      throwing.arrive();
      throw failure{3};
    }
    throwing.wait();
    pause_us(2000);
    EXPECT_NO_THROW(expect_loops_work());
  };
  EXPECT_EQ(failure_from([&] { on_every_lane(3, work); }), 3);
}

TEST(L8_exceptions, a_loop_in_a_destructor_during_unwinding_does_all_its_work) {
  const auto unwind = [] {
    const struct cleanup {
      ~cleanup() { expect_loops_work(); }
    } guard;
    throw failure{4};
  };
  EXPECT_EQ(failure_from(unwind), 4);
}

}  // namespace
}  // namespace parlane_test
