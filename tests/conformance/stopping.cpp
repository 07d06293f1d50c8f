// L9: stop and poll.
#include <array>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Ten seconds of work in items of a millisecond, which asks to stop at its fifth item.
class long_job {
 public:
  static constexpr index_t size = 10000;

  explicit long_job(const stop_source& source) : source_(source) {}

  void operator()(index_t begin, index_t end) {
    for (index_t i = begin; i < end; ++i) {
      if (++done_ == 5) source_.request_stop();
      pause_us(1000);
    }
  }

  void expect_cut_short() const {
    EXPECT_GE(done_, 5);
    EXPECT_LT(done_, size / 20);
  }

 private:
  stop_source source_;
  std::atomic<index_t> done_{0};
};

options stopped_by(const stop_source& source) { return options().stop(source.get_token()); }

options opting_in() { return options().stop(current_stop_token()).grain(1); }

options polling(const stop_source& source) {
  return options().poll([source] { return source.stop_requested(); });
}

TEST(L9_stopping, a_long_loop_ends_after_a_short_chunk) {
  for_each_count([](int) {
    for (const auto watch : {stopped_by, polling}) {
      for (const bool with_grain : {true, false}) {
        const stop_source source;
        const options opts = with_grain ? watch(source).grain(1) : watch(source);
        long_job job(source);
        EXPECT_THROW(parallel_for(0, long_job::size, opts, job), cancelled);
        job.expect_cut_short();
      }
    }
  });
}

TEST(L9_stopping, a_search_of_all_integers_ends_soon_after_its_find) {
  for_each_count([](int) {
    for (const auto watch : {stopped_by, polling}) {
      const stop_source source;
      const auto search = [&](index_t b, index_t e) {
        ASSERT_LT(distance(b, e), 1U << 30);
        EXPECT_EQ(b % 12, 0);
        pause_us(200);
        if (b <= 100 && 100 < e) source.request_stop();
      };
      EXPECT_THROW(parallel_for(0, INT64_MAX, watch(source).grain(6).align(4), search), cancelled);
    }
  });
}

TEST(L9_stopping, a_huge_loop_that_is_not_stopped_covers_its_range_or_throws) {
  for_each_count([](int) {
    // The terms of neighbouring chunks cancel, and those of a gap or an overlap do not.
    const auto square = [](std::uint64_t at) { return at * at; };
    const index_t end = index_t{1} << 40;
    std::atomic<std::uint64_t> sum{0};
    parallel_for(3, end, stopped_by({}).grain(7), [&](index_t b, index_t e) {
      EXPECT_TRUE(b < e && b % 7 == 3) << b << " to " << e;
      sum += square(e) - square(b);
    });
    EXPECT_EQ(sum, square(end) - square(3));

    const auto fail_at_first = [](index_t b, index_t) {
      pause_us(200);
      if (b == 0) throw failure{1};
    };
    EXPECT_EQ(failure_from([&] { parallel_for(0, INT64_MAX, stopped_by({}), fail_at_first); }), 1);
  });
}

TEST(L9_stopping, a_reduction_ends_after_a_few_leaves) {
  for_each_count([](int) {
    for (const auto watch : {stopped_by, polling}) {
      const stop_source source;
      long_job job(source);
      const auto fold = [&](index_t b, index_t e, const std::string& identity) {
        job(b, e);
        return identity + "a partial too long for the small-string buffer";
      };
      EXPECT_THROW(static_cast<void>(parallel_reduce(0, long_job::size, watch(source).grain(1),
                                                     std::string(), fold, print_pair)),
                   cancelled);
      job.expect_cut_short();
    }
  });
}

TEST(L9_stopping, an_earlier_stop_cancels_without_a_call) {
  const stop_source source;
  source.request_stop();
  for_each_count([&](int) {
    const chunk_log log;
    const options opts = stopped_by(source);
    EXPECT_THROW(parallel_for(0, 100, opts, log), cancelled);
    EXPECT_THROW(parallel_for(0, 100, opts.grain(100), log), cancelled);
    EXPECT_THROW(parallel_for(0, 100, opts.schedule(schedule::fixed), log), cancelled);
    EXPECT_NO_THROW(parallel_for(0, 0, opts, log));
    EXPECT_TRUE(log.chunks().empty());
  });
  EXPECT_PRED2(contains, cancelled().what(), "parlane");
}

TEST(L9_stopping, a_stop_that_never_comes_changes_no_result) {
  for_each_count([](int count) {
    for (const options& opts : {stopped_by({}), polling({}), options().stop(stop_token())}) {
      const chunk_log log;
      parallel_for(3, 1000, opts.grain(7), log);
      log.expect_cover(3, 1000, 7);
      const chunk_log cut;
      parallel_for(3, 1000, opts.schedule(schedule::fixed), cut);
      cut.expect_fixed(3, 1000, 1, 1, count);
      EXPECT_EQ(parallel_reduce(3, 200, opts.grain(7), std::string(), print_leaf, print_pair),
                model_tree(3, 200, 7));
    }
  });
}

TEST(L9_stopping, a_stop_that_skips_nothing_does_not_throw) {
  for_each_count([](int count) {
    const stop_source source;
    latch all_in(count);
    EXPECT_NO_THROW(parallel_for(0, count, stopped_by(source).grain(1), [&](index_t, index_t) {
      all_in.arrive_and_wait();
      source.request_stop();
    }));
  });
}

TEST(L9_stopping, random_loops_throw_exactly_when_they_skipped_work) {
  for_each_seed(300, [](random_source& random, int) {
    const index_t n = random.magnitude(9);
    const index_t trigger = random.between(0, n - 1);
    const stop_source source;
    options opts = random.between(0, 1) == 0 ? stopped_by(source) : polling(source);
    if (random.between(0, 3) == 0) opts = opts.schedule(schedule::fixed);
    if (random.between(0, 3) != 0) opts = opts.grain(random.magnitude(5));
    const chunk_log log;
    bool threw = false;
    try {
      parallel_for(0, n, opts, [&](index_t b, index_t e) {
        log(b, e);
        if (b <= trigger && trigger < e) source.request_stop();
      });
    } catch (const cancelled&) {
      threw = true;
    }
    EXPECT_EQ(threw, log.items() < static_cast<std::uint64_t>(n));
  });
}

TEST(L9_stopping, nested_loops_that_take_the_token_stop_too) {
  for_each_count([](int) {
    for (const auto watch : {stopped_by, polling}) {
      const stop_source source;
      long_job job(source);
      const auto middle = [&](index_t, index_t) {
        parallel_for(0, long_job::size, opting_in(), job);
      };
      const auto outer = [&](index_t, index_t) { parallel_for(0, 2, 1, middle); };
      EXPECT_THROW(parallel_for(0, 2, watch(source).grain(1), outer), cancelled);
      job.expect_cut_short();
    }
  });
}

TEST(L9_stopping, a_poll_runs_while_its_caller_waits_in_an_inner_loop_with_the_token) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "this backend runs a nested loop alone";
  latch both_in(2);
  latch polled_while_waiting(3);
  bool caller_is_done = false;
  const options opts = options().threads(2).poll([&] {
    if (caller_is_done) polled_while_waiting.arrive();
    return false;
  });
  const auto body = [&](index_t, index_t) {
    both_in.arrive_and_wait();
    get_thread_num() == 0 ? void(caller_is_done = true) : polled_while_waiting.wait();
  };
  parallel_invoke(opts, [&] { parallel_for(0, 2, opting_in(), body); });
}

TEST(L9_stopping, an_inner_stop_does_not_reach_the_outer_loop_or_later_ones) {
  const stop_source inner_source;
  inner_source.request_stop();
  for_each_count([&](int) {
    const chunk_log log;
    parallel_for(0, 8, stopped_by({}).grain(1), [&](index_t b, index_t e) {
      EXPECT_THROW(parallel_for(0, 50, stopped_by(inner_source), chunk_log()), cancelled);
      expect_loops_work();
      log(b, e);
    });
    log.expect_cover(0, 8);
  });
}

TEST(L9_stopping, poll_runs_only_on_the_caller) {
  for_each_count([](int count) {
    const int caller = this_thread();
    std::atomic<int> polls{0};
    const options opts = options().grain(1).poll([&] {
      EXPECT_EQ(this_thread(), caller);
      ++polls;
      return false;
    });
    latch all_in(count);
    parallel_for(0, 4 * count, opts, [&](index_t, index_t) {
      all_in.arrive_and_wait();
      parallel_for(0, 8, opting_in(), [](index_t, index_t) { pause_us(100); });
    });
    EXPECT_GT(polls, 0);
  });
}

TEST(L9_stopping, poll_runs_while_the_caller_waits_for_a_helper) {
  for (const schedule kind : {schedule::balanced, schedule::fixed}) {
    latch both_in(2);
    latch polled_while_waiting(3);
    bool caller_is_done = false;
    const options opts = options().schedule(kind).grain(1).threads(2).poll([&] {
      if (caller_is_done) polled_while_waiting.arrive();
      return false;
    });
    parallel_for(0, 2, opts, [&](index_t, index_t) {
      both_in.arrive_and_wait();
      if (get_thread_num() == 0) {
        caller_is_done = true;
      } else {
        polled_while_waiting.wait();
      }
    });
  }
}

TEST(L9_stopping, a_waiting_callers_poll_stops_a_loop_nested_on_a_helper) {
  const stop_source source;
  long_job job(source);
  latch both_in(2);
  const auto body = [&](index_t, index_t) {
    both_in.arrive_and_wait();
    if (get_thread_num() != 0) parallel_for(0, long_job::size, opting_in(), job);
  };
  EXPECT_THROW(parallel_for(0, 2, polling(source).grain(1).threads(2), body), cancelled);
  job.expect_cut_short();
}

TEST(L9_stopping, an_exception_from_poll_ends_the_loop) {
  for_each_count([](int) {
    const stop_source source;
    long_job job(source);
    const options opts =
        options().poll([&] { return source.stop_requested() ? throw failure{6} : false; });
    EXPECT_EQ(failure_from([&] { parallel_for(0, long_job::size, opts, job); }), 6);
    job.expect_cut_short();
  });
}

TEST(L9_stopping, a_bodys_exception_wins_over_its_stop) {
  for_each_count([](int) {
    const stop_source source;
    const auto body = [&](index_t, index_t) {
      source.request_stop();
      throw failure{7};
    };
    EXPECT_EQ(failure_from([&] { parallel_for(0, 100, stopped_by(source), body); }), 7);
  });
}

TEST(L9_stopping, any_type_with_stop_requested_is_a_token) {
  struct large_token {
    stop_source source;
    std::array<char, 200> ballast{};
    [[nodiscard]] bool stop_requested() const { return source.stop_requested(); }
  };
  const stop_source source;
  options opts;
  opts = options().stop(large_token{source}).grain(1);
  long_job job(source);
  EXPECT_THROW(parallel_for(0, long_job::size, opts, job), cancelled);
  job.expect_cut_short();
}

TEST(L9_stopping, tokens_share_the_request_and_outlive_the_source) {
  stop_token token;
  EXPECT_FALSE(token.stop_requested());
  {
    const stop_source source;
    token = source.get_token();
    EXPECT_FALSE(token.stop_requested());
    stop_source(source).request_stop();
    EXPECT_TRUE(source.stop_requested());
  }
  EXPECT_TRUE(token.stop_requested());
}

}  // namespace
}  // namespace parlane_test
