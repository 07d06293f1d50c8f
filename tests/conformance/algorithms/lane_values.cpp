// A2: a per_lane never gives one value to two threads at once.
#include <memory>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Runs `work` once as a body or task, in lane 0.
using place = void (*)(action work);

const std::pair<const char*, place> places[] = {
    {"inline loop", [](action work) { parallel_for(0, 1, [&](index_t, index_t) { work(); }); }},
    {"loop at a count of 1",
     [](action work) {
       parallel_for(0, 9, options().threads(1), [&](index_t, index_t) { work(); });
     }},
    {"shared loop",
     [](action work) {
       parallel_for(0, 2, fixed().threads(2),
                    [&](index_t b, index_t) { b == 0 ? work() : void(); });
     }},
    {"cheap loop",
     [](action work) {
       const scoped_threads two(2);
       bool is_due = false;
       const auto body = [&](index_t b, index_t) { b == 0 && is_due ? work() : void(); };
       for (int i = 0; i < 200; ++i) parallel_for(0, 3, body);
       is_due = true;
       parallel_for(0, 3, body);
     }},
    {"fork", [](action work) { parallel_invoke(work, [] {}); }},
    {"fork at a count of 1",
     [](action work) {
       const scoped_threads one(1);
       parallel_invoke(work, [] {});
     }},
    {"task of a scope",
     [](action work) {
       const scoped_threads one(1);
       task_scope scope;
       scope.run(work);
       scope.wait();
     }},
    {"launched task", [](action work) { launch(work).get(); }},
    {"run_concurrent", [](action work) { run_concurrent(1, [&](int) { work(); }); }},
};

/// Runs `check` on two threads at once: plain ones, and then those of an outer loop.
void in_each_place(function_ref<void(place, per_lane<int>&, int)> check, action reset) {
  for (const auto& each : places) {
    for (const bool nested : {false, true}) {
      per_lane<int> values;
      reset();
      const auto side = [&](int i) {
        SCOPED_TRACE(std::string(each.first) + (nested ? ", nested" : ""));
        check(each.second, values, i);
      };
      nested ? on_every_lane(2, side) : on_threads(2, side);
    }
  }
}

/// Lets two threads take turns.
struct turns {
  latch first_done;
  latch second_done;
};

TEST(A2_per_lane, two_threads_in_one_lane_get_a_value_each) {
  std::unique_ptr<latch> both;
  const auto check = [&](place run, per_lane<int>& values, int side) {
    run([&] {
      int& mine = values.local() = side;
      both->arrive_and_wait();
      EXPECT_EQ(mine, side);
      EXPECT_EQ(&values.local(), &mine);
    });
  };
  in_each_place(check, [&] { both = std::make_unique<latch>(2); });
}

TEST(A2_per_lane, so_do_plain_threads_until_they_end) {
  per_lane<int> values;
  for (int wave = 0; wave < 3; ++wave) {
    latch all(3);
    on_threads(3, [&](int i) {
      const int& mine = values.local() = i;
      all.arrive_and_wait();
      EXPECT_EQ(mine, i);
    });
  }
  // Windows tells of a thread's end only when a later thread has taken its place.
  EXPECT_LE(values.size(), 6);
}

TEST(A2_per_lane, nested_and_concurrent_loops_never_share_a_value_in_any_lane) {
  for_each_count([](int) {
    per_lane<std::atomic<int>> users;
    on_threads(3, [&](int) {
      parallel_for(0, 20, 1, [&](index_t, index_t) {
        parallel_for(0, 20, fixed(), [&](index_t, index_t) {
          std::atomic<int>& mine = users.local();
          EXPECT_EQ(++mine, 1);
          std::this_thread::yield();
          --mine;
        });
      });
    });
  });
}

TEST(A2_per_lane, a_fixed_chunk_gets_its_lanes_value_on_whichever_thread) {
  per_lane<index_t> firsts;
  const options opts = fixed().threads(4);
  on_every_lane(4, [&](int lane) { firsts.local() = 25 * lane; });
  const scoped_executor no_helpers(executor(1, [](work_item) { return false; }));
  parallel_for(0, 100, opts, [&](index_t b, index_t) { EXPECT_EQ(firsts.local(), b); });
  EXPECT_EQ(firsts.size(), 4);
}

TEST(A2_per_lane, a_body_in_any_lane_may_use_an_object_and_then_run_a_loop_on_it) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "this backend runs a nested loop alone";
  for (const int outer_lane : {0, 1, 2}) {
    per_lane<int> values;
    const auto use_and_loop = [&] {
      ++values.local();
      on_every_lane(3, [&](int) { ++values.local(); });
    };
    on_every_lane(3, [&](int lane) { lane == outer_lane ? use_and_loop() : void(); });
    int uses = 0;
    values.for_each([&](int each) { uses += each; });
    EXPECT_EQ(uses, 4);
  }
}

TEST(A2_per_lane, loops_that_take_turns_share_the_value_though_one_has_thrown) {
  std::unique_ptr<turns> turn;
  const auto check = [&](place run, per_lane<int>& values, int side) {
    if (side == 1) turn->first_done.wait();
    const auto fail = [&] { throw failure{++values.local()}; };
    EXPECT_NO_THROW(run([&] { ++values.local(), ++values.local(); }));
    EXPECT_NO_THROW(EXPECT_EQ(failure_from([&] { run(fail); }), 3 + 3 * side));
    side == 0 ? turn->first_done.arrive() : turn->second_done.arrive();
    turn->second_done.wait();
  };
  in_each_place(check, [&] { turn = std::make_unique<turns>(); });
}

/// Whether a body on another thread gets the value that is at `address`.
bool is_free(per_lane<int>& values, const int* address) {
  const int* given = nullptr;
  on_threads(1, [&](int) { parallel_invoke([&] { given = &values.local(); }); });
  return given == address;
}

TEST(A2_per_lane, a_body_holds_many_values_and_only_until_it_ends) {
  per_lane<int> outer;
  per_lane<int> inner[20];
  const int* outer_value = nullptr;
  parallel_invoke([&] {
    outer_value = &outer.local();
    const int* inner_values[20] = {};
    parallel_invoke([&] {
      for (int i = 0; i < 20; ++i) inner_values[i] = &inner[i].local();
      EXPECT_EQ(&outer.local(), outer_value);
      for (int i = 0; i < 20; ++i) EXPECT_FALSE(is_free(inner[i], inner_values[i]));
    });
    for (int i = 0; i < 20; ++i) EXPECT_TRUE(is_free(inner[i], inner_values[i]));
    EXPECT_FALSE(is_free(outer, outer_value));
    EXPECT_EQ(get_thread_num(), 0);
  });
  EXPECT_TRUE(is_free(outer, outer_value));
}

TEST(A2_per_lane, may_be_cleared_or_destroyed_while_its_last_user_runs) {
  parallel_invoke([] {
    auto values = std::make_unique<per_lane<int>>();
    values->local() = 1;
    values->clear();
    EXPECT_EQ(values->local(), 0);
    on_threads(1, [&](int) { values.reset(); });
  });
}

TEST(A2_per_lane, lanes_may_move_between_threads) {
  per_lane<index_t> items;
  for_each_seed(100, [&](random_source& random, int) {
    const options opts = random_grain(random).schedule(static_cast<schedule>(random.between(0, 1)));
    parallel_for(0, 2000, opts, [&](index_t b, index_t e) { items.local() += e - b; });
  });
  index_t total = 0;
  items.for_each([&](index_t each) { total += each; });
  EXPECT_EQ(total, 100 * 2000);
}

TEST(A2_per_lane, a_make_that_asks_for_the_value_leaves_one) {
  auto shared = std::make_shared<int>();
  {
    per_lane<std::shared_ptr<int>> values;
    const auto copy = [&] { return shared; };
    values.local([&] { return values.local(copy); });
    EXPECT_EQ(shared.use_count(), 2);
  }
  EXPECT_EQ(shared.use_count(), 1);
}

}  // namespace
}  // namespace parlane_test
