// Hosts that tempt a loop to return with work undone.
#include "support/support.hpp"

namespace parlane_test {
namespace {

TEST(host_coverage, openmp_limits_cost_no_index) {
  for (const char* variable : {"OMP_THREAD_LIMIT=1", "OMP_THREAD_LIMIT=3", "OMP_DYNAMIC=true",
                               "OMP_MAX_ACTIVE_LEVELS=0", "OMP_MAX_ACTIVE_LEVELS=4"}) {
    in_child({variable, stock_runtime}, [] {
      for_each_count([](int) {
        expect_loops_work();
        parallel_for(0, 3, 1, [](index_t, index_t) { expect_loops_work(); });
      });
    });
  }
}

TEST(host_coverage, far_more_threads_than_cpus_cost_no_index) {
  in_child({stock_runtime, "PARLANE_NUM_THREADS=130"}, [] { expect_loops_work(); });
}

TEST(host_coverage, ranges_beyond_32_bits_and_at_the_end_of_64_are_covered) {
  constexpr index_t two_to_31 = index_t{1} << 31;
  const auto length = [](index_t b, index_t e, index_t sum) { return sum + (e - b); };
  for_each_count([&](int count) {
    for (const index_t n : {two_to_31 - 1, two_to_31 + 1, 2 * two_to_31, 2 * two_to_31 + 1}) {
      for (const index_t begin : {index_t{0}, INT64_MAX - n}) {
        for (const index_t grain : {index_t{1}, two_to_31, INT64_MAX}) {
          const chunk_log log;
          parallel_for(begin, begin + n, grain, log);
          log.expect_cover(begin, begin + n, grain);
          const chunk_log cut;
          parallel_for(begin, begin + n, fixed().grain(grain), cut);
          cut.expect_fixed(begin, begin + n, grain, 1, count);
        }
        for (const index_t grain : {index_t{1} << 24, INT64_MAX}) {
          EXPECT_EQ(parallel_reduce(begin, begin + n, grain, index_t{0}, length, std::plus<>()), n);
        }
      }
    }
  });
}

TEST(host_coverage, a_stoppable_loop_of_few_cheap_calls_may_span_every_index) {
  const stop_source never;
  for_each_count([&](int) {
    const chunk_log log;
    parallel_for(INT64_MIN, INT64_MAX, options().grain(index_t{1} << 56).stop(never.get_token()),
                 log);
    log.expect_cover(INT64_MIN, INT64_MAX, index_t{1} << 56);
  });
}

void expect_pool_works() {
  on_every_lane(4, [](int) {});
  expect_loops_work();
}

TEST(host_exceptions, on_the_caller_a_helper_or_both_give_one) {
  for (const int throwers : {0b0001, 0b0100, 0b0101, 0b1111}) {
    const auto work = [&](int lane) {
      if ((throwers >> lane & 1) != 0) throw failure{1 << lane};
    };
    for (int round = 0; round < 5; ++round) {
      const int thrown = failure_from([&] { on_every_lane(4, work); });
      EXPECT_TRUE(thrown > 0 && (thrown & throwers) != 0) << thrown;
    }
    expect_pool_works();
  }
}

TEST(host_exceptions, in_combine_give_one) {
  for_each_count([](int count) {
    latch all_in(count);
    const auto fold = [&](index_t, index_t, int) { return all_in.arrive_and_wait(), 0; };
    const auto combine = [](int, int) -> int { throw failure{3}; };
    EXPECT_EQ(failure_from([&] { return parallel_reduce(0, 8, 1, 0, fold, combine); }), 3);
    expect_pool_works();
  });
}

enum hook { capture, install, restore };

/// A context in which `broken` throws.
context_registration register_broken_context(hook broken) {
  const auto run = [broken](hook which) {
    if (which == broken) throw failure{which};
    return 0;
  };
  return register_context([run] { return run(capture); }, [run](int) { return run(install); },
                          [run](int) { run(restore); });
}

TEST(host_exceptions, in_a_loops_context_hook_give_one_and_leave_no_other_context) {
  for (const hook broken : {capture, install, restore}) {
    {
      const context_registration before = register_host_flag();
      const context_registration failing = register_broken_context(broken);
      const context_registration after = register_host_flag();
      const flag_scope flag(4);
      // The hooks need not run on the caller, so go on until a helper has come.
      int thrown = -1;
      EXPECT_TRUE(eventually([&] {
        const chunk_log log;
        const auto body = [&](index_t b, index_t e) {
          pause_us(2000);
          log(b, e);
        };
        thrown = failure_from([&] { parallel_for(0, 4, 1, body); });
        if (thrown == -1) log.expect_cover(0, 4);
        return thrown != -1;
      }));
      EXPECT_EQ(thrown, broken);
      EXPECT_EQ(host_flag(), 4);
    }
    on_every_lane(8, [](int) { EXPECT_EQ(host_flag(), 0); });
    expect_pool_works();
  }
}

TEST(host_exceptions, in_a_tasks_context_hook_reach_the_launcher_or_the_future) {
  for (const hook broken : {capture, install, restore}) {
    const auto held = std::make_shared<int>();
    {
      const context_registration failing = register_broken_context(broken);
      EXPECT_EQ(failure_from([&] { in_a_task([] {}); }), broken);
      EXPECT_EQ(failure_from([&] { launch([held] { return std::shared_ptr<int>(held); }).get(); }),
                broken);
    }
    EXPECT_TRUE(eventually([&] { return held.use_count() == 1; }));
    in_a_task([] { expect_loops_work(); });
  }
}

TEST(host_exceptions, in_the_unhandled_exception_handler_do_not_end_the_process) {
  in_child({}, [] {
    set_unhandled_exception_handler(
        [](std::exception_ptr error) { std::rethrow_exception(std::move(error)); });
    post([] { throw failure{1}; });
    launch([] { throw failure{2}; }).wait();
    wait_for_tasks();
    in_a_task([] { expect_loops_work(); });
  });
}

TEST(host_stop, from_another_thread_50_ms_into_ten_seconds_ends_the_loop_and_says_so) {
  for (const int count : {1, 4}) {
    const index_t n = 10000 * count;
    const stop_source source;
    std::atomic<index_t> done{0};
    std::atomic<index_t> done_after_the_stop{0};
    latch under_way;
    const auto body = [&](index_t b, index_t e) {
      for (index_t i = b; i < e; ++i) {
        if (++done == 50 * count) under_way.arrive();
        if (source.stop_requested()) ++done_after_the_stop;
        pause_us(1000);
      }
    };
    const options opts = options().threads(count).stop(source.get_token());
    side_by_side([&] { EXPECT_THROW(parallel_for(0, n, opts, body), cancelled); },
                 [&] {
                   under_way.wait();
                   source.request_stop();
                 });
    EXPECT_LT(done_after_the_stop, n / 100);
  }
}

}  // namespace
}  // namespace parlane_test
