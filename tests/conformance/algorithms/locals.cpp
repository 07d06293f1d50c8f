// per_thread, and the check that a per_lane is not used where it takes a per_thread.
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Remembers which thread made it.
struct owned {
  int owner = this_thread();
  int uses = 0;
};

void use(per_thread<owned>& values) {
  owned& mine = values.local();
  EXPECT_EQ(mine.owner, this_thread());
  ++mine.uses;
}

int uses_of(const per_thread<owned>& values) {
  int uses = 0;
  values.for_each([&](const owned& each) { uses += each.uses; });
  return uses;
}

TEST(A1_per_thread, a_thread_has_its_own_value_at_any_depth_and_in_any_task) {
  for_each_count([](int count) {
    per_thread<owned> values;
    const auto once = [&] { use(values); };
    on_every_lane(count, [&](int) {
      parallel_for(0, 10, 1, [&](index_t b, index_t e) {
        for (; b < e; ++b) parallel_invoke(once, once);
      });
      task_scope scope;
      scope.run(once);
      scope.wait();
    });
    EXPECT_GE(values.size(), count);
    in_a_task(once);
    on_threads(3, [&](int) { once(); });
    EXPECT_EQ(uses_of(values), 21 * count + 4);
  });
}

TEST(A1_per_thread, values_stay_put_and_outlive_their_threads_which_pass_none_on) {
  constexpr int waves = 10;
  constexpr int threads = 8;
  per_thread<owned> values;
  const owned* const first = &values.local();
  // The system gives the stacks and identities of one wave to the next.
  for (int wave = 0; wave < waves; ++wave) {
    on_threads(threads, [&](int) {
      const owned* const mine = &values.local();
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(mine) % 128, 0U);
      EXPECT_GT(values.size(), 1 + wave * threads);
      use(values);
      EXPECT_EQ(mine->uses, 1);
    });
  }
  EXPECT_EQ(&values.local(), first);
  EXPECT_EQ(values.size(), 1 + waves * threads);
  EXPECT_EQ(uses_of(values), waves * threads);
}

TEST(A1_per_thread, threads_that_add_at_the_same_moment_lose_no_value) {
  std::vector<per_thread<owned>> objects(2000);
  latch all_making(4);
  on_threads(4, [&](int) {
    objects[0].local([&] { return all_making.arrive_and_wait(), owned(); });
    for (per_thread<owned>& each : objects) use(each);
  });
  for (const per_thread<owned>& each : objects) ASSERT_EQ(uses_of(each), 4);
}

template <std::size_t Padding>
void expect_copies_of_an_exemplar() {
  struct value {
    explicit value(std::shared_ptr<int> from) : shared(std::move(from)) {}
    std::shared_ptr<int> shared;
    char padding[Padding] = {};
  };
  const auto shared = std::make_shared<int>();
  {
    per_thread<value> copies{value(shared)};
    on_threads(3, [&](int) { EXPECT_EQ(copies.local().shared, shared); });
    EXPECT_EQ(copies.local([] { return value(nullptr); }).shared, nullptr);
    EXPECT_EQ(shared.use_count(), 5);
    copies.clear();
    EXPECT_EQ(copies.size(), 0);
    EXPECT_EQ(shared.use_count(), 2);
    EXPECT_EQ(copies.local().shared, shared);
  }
  EXPECT_EQ(shared.use_count(), 1);
  EXPECT_THROW(per_thread<value>().local(), std::logic_error);
}

TEST(A1_per_thread, an_exemplar_is_copied_kept_by_clear_and_destroyed) {
  expect_copies_of_an_exemplar<1>();
  expect_copies_of_an_exemplar<1000>();
}

TEST(A1_per_thread, values_need_not_be_movable_and_keep_their_alignment) {
  struct alignas(512) wide {
    std::atomic<int> count;
  };
  per_thread<wide> values;
  EXPECT_EQ(values.local().count, 0);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&values.local()) % 512, 0U);
  EXPECT_TRUE(per_thread<std::vector<std::unique_ptr<int>>>().local().empty());
}

TEST(A1_per_thread, make_may_throw_or_run_loops_that_use_the_object) {
  per_thread<owned> values;
  EXPECT_EQ(failure_from([&] { values.local([]() -> owned { throw failure{3}; }); }), 3);
  EXPECT_EQ(values.size(), 0);
  const owned& kept = values.local([&] {
    on_every_lane(4, [&](int) { use(values); });
    return owned();
  });
  EXPECT_EQ(&kept, &values.local());
  EXPECT_EQ(kept.uses, 1);
  EXPECT_EQ(values.size(), 4);
}

// MinGW frees a thread's thread_local variables before it calls their destructors.
#ifndef _WIN32
TEST(A1_per_thread, a_thread_still_has_its_value_in_thread_local_destructors) {
  static per_thread<owned> values;
  values.clear();
  struct last_use {
    ~last_use() { use(values); }
  };
  on_threads(4, [](int i) {
    thread_local const last_use at_the_end;
    if (i != 0) use(values);
  });
  EXPECT_EQ(values.size(), 4);
  EXPECT_EQ(uses_of(values), 7);
}
#endif

// Used before its definition is reached, as by a constructor in another file.
extern per_thread<int> process_wide;
const int first_use = ++process_wide.local();
per_thread<int> process_wide;

TEST(A1_per_thread, works_in_static_constructors_and_at_exit) {
  EXPECT_EQ(process_wide.local(), first_use);
  const auto at_exit = [] { std::fprintf(stderr, "uses: %d\n", ++process_wide.local()); };
  EXPECT_TRUE(contains(in_child({}, [&] { std::atexit(at_exit); }), "uses: 2"));
}

#ifndef NDEBUG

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

std::string refusal_of(action work) {
  try {
    work();
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "";
}

/// Lets two threads take turns.
struct turns {
  latch first_done;
  latch second_done;
};

TEST(A2_per_lane_check, two_threads_in_one_lane_are_told_the_cure) {
  std::unique_ptr<turns> turn;
  const auto check = [&](place run, per_lane<int>& values, int side) {
    if (side == 0) {
      return run([&] {
        values.local();
        turn->first_done.arrive();
        turn->second_done.wait();
      });
    }
    turn->first_done.wait();
    const std::string message =
        refusal_of([&] { parallel_for(0, 1, [&](index_t, index_t) { values.local(); }); });
    EXPECT_TRUE(contains(message, "lane 0 ") && contains(message, "per_thread")) << message;
    turn->second_done.arrive();
  };
  in_each_place(check, [&] { turn = std::make_unique<turns>(); });
}

TEST(A2_per_lane_check, a_body_in_any_lane_may_use_an_object_and_then_run_a_loop_on_it) {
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

TEST(A2_per_lane_check, loops_that_take_turns_are_not_refused_though_one_has_thrown) {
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

/// Uses lane 0 on another thread.
void expect_free(per_lane<int>& values) {
  on_threads(1, [&](int) { EXPECT_NO_THROW(parallel_invoke([&] { values.local(); })); });
}

TEST(A2_per_lane_check, a_body_holds_many_objects_and_only_until_it_ends) {
  per_lane<int> outer;
  per_lane<int> inner[20];
  outer.local();
  expect_free(outer);
  parallel_invoke([&] {
    outer.local();
    parallel_invoke([&] {
      for (per_lane<int>& each : inner) each.local(), outer.local();
    });
    for (per_lane<int>& each : inner) expect_free(each);
    on_threads(
        1, [&](int) { EXPECT_THROW(parallel_invoke([&] { outer.local(); }), std::logic_error); });
  });
  expect_free(outer);
}

TEST(A2_per_lane_check, a_new_or_cleared_object_is_free_while_its_last_user_runs) {
  parallel_invoke([] {
    alignas(per_lane<int>) unsigned char room[sizeof(per_lane<int>)];
    auto* values = ::new (room) per_lane<int>;
    values->local();
    values->~per_lane();
    values = ::new (room) per_lane<int>;
    expect_free(*values);
    values->~per_lane();

    per_lane<int> cleared;
    cleared.local();
    cleared.clear();
    expect_free(cleared);
  });
}

TEST(A2_per_lane_check, lanes_may_move_between_threads) {
  per_lane<index_t> items;
  for_each_seed(100, [&](random_source& random, int) {
    const options opts = random_grain(random).schedule(static_cast<schedule>(random.between(0, 1)));
    parallel_for(0, 2000, opts, [&](index_t b, index_t e) { items.local() += e - b; });
  });
  index_t total = 0;
  items.for_each([&](index_t each) { total += each; });
  EXPECT_EQ(total, 100 * 2000);
}

#endif

}  // namespace
}  // namespace parlane_test
