// run_team(): who its members are, and what they can do together.
#include <algorithm>
#include <cfenv>
#include <set>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Runs a team of whatever size, checks its ranks and each of its calls, and returns the size.
int checked_team(const options& opts = {}) {
  std::mutex mutex;
  std::set<int> ranks, sizes, threads;
  std::vector<int> items(1000);
  int singles = 0;
  const int caller = this_thread();
  run_team(opts, [&](team& own) {
    EXPECT_EQ(this_thread() == caller, own.rank() == 0);
    EXPECT_EQ(get_num_threads(), own.size());
    {
      const std::lock_guard<std::mutex> lock(mutex);
      ranks.insert(own.rank()), sizes.insert(own.size()), threads.insert(this_thread());
    }
    own.barrier();
    EXPECT_EQ(ranks.size(), static_cast<std::size_t>(own.size()));
    own.single([&] { ++singles; });
    EXPECT_EQ(singles, 1);
    own.share(0, items.size(), [&](index_t b, index_t e) {
      for (; b < e; ++b) ++items[b];
    });
    EXPECT_EQ(std::count(items.begin(), items.end(), 1), 1000);
    EXPECT_EQ(get_thread_num(), own.rank());
  });
  const int size = static_cast<int>(ranks.size());
  EXPECT_EQ(sizes, std::set<int>{size});
  EXPECT_EQ(*ranks.rbegin(), size - 1);
  EXPECT_EQ(threads.size(), ranks.size());
  return size;
}

TEST(M1_team, is_as_large_as_the_count_when_threads_are_free) {
  for_each_count([](int count) {
    EXPECT_TRUE(eventually([&] { return checked_team() == count; }));
    for (int round = 0; round < 20; ++round) EXPECT_LE(checked_team(), count);
  });
  EXPECT_TRUE(eventually([] { return checked_team(options().threads(13)) == 13; }));
}

TEST(M1_team, goes_without_threads_that_are_taken) {
  in_child([] {
    set_num_threads(6);
    while_helpers_are_held(6, [] { EXPECT_EQ(checked_team(), 1); });
    while_helpers_are_held(3, [] {
      const int free = nested_loops_get_helpers() ? 4 : 1;
      EXPECT_TRUE(eventually([&] { return checked_team() == free; }));
      EXPECT_LE(checked_team(), free);
    });
  });
}

TEST(M1_team, goes_without_the_threads_that_an_executor_never_sends) {
  for (const int given : {0, 1, 2, 5}) {
    std::mutex mutex;
    std::vector<std::thread> threads;
    int submitted = 0;
    {
      // It drops every other item, so the ranks have gaps to close.
      const scoped_executor host({11,
                                  [&](work_item item) {
                                    const std::lock_guard<std::mutex> lock(mutex);
                                    if (++submitted % 2 == 0 && submitted <= 2 * given) {
                                      threads.emplace_back(item);
                                    }
                                  }},
                                 executor_use::loops);
      EXPECT_LE(checked_team(options().threads(12)), given + 1);
    }
    for (std::thread& each : threads) each.join();
  }
}

TEST(M1_team, works_inside_loops_scopes_tasks_and_teams_and_beside_others) {
  const auto some_teams = [] {
    for (int round = 0; round < 5; ++round) EXPECT_LE(checked_team(), 4);
  };
  on_every_lane(4, [&](int) { some_teams(); });
  on_a_team_of(3, [&](team& outer) { some_teams(), outer.barrier(); });
  parallel_invoke(some_teams, some_teams);
  in_a_task(some_teams);
  on_threads(4, [&](int) { some_teams(); });
}

TEST(M1_team, inside_a_scope_gets_the_idle_threads) {
  task_scope scope;
  scope.run([] { EXPECT_TRUE(eventually([] { return checked_team() > 1; })); });
  EXPECT_TRUE(scope.wait());
}

TEST(M1_team, members_have_the_callers_state_and_may_run_loops) {
  const context_registration registration = register_host_flag();
  const flag_scope flag(7);
  const float_mode mode(FE_UPWARD, true);
  const std::uint64_t expected = float_fingerprint();
  on_a_team_of(3, [&](team& own) {
    EXPECT_EQ(float_fingerprint(), expected);
    EXPECT_EQ(host_flag(), 7);
    EXPECT_EQ(get_num_threads(), 3);
    EXPECT_TRUE(in_parallel_region());
    expect_loops_work();
    EXPECT_EQ(get_thread_num(), own.rank());
  });
}

TEST(M2_barrier, keeps_phases_apart) {
  // More rounds than a phase counts to, and sizes with one, two and three levels.
  for (const int size : {1, 2, 4, 5, 16}) {
    std::vector<int> round_of(size);
    on_a_team_of(size, [&](team& own) {
      for (int round = 1; round <= 140; ++round) {
        round_of[own.rank()] = round;
        own.barrier();
        ASSERT_EQ(std::count(round_of.begin(), round_of.end(), round), size);
        own.barrier();
      }
    });
  }
}

TEST(M2_barrier, its_waiters_run_no_other_members_loops_or_tasks) {
  for (const int busy : {0, 2}) {
    on_a_team_of(3, [&](team& own) {
      const auto stay_here = [here = this_thread()] {
        EXPECT_EQ(this_thread(), here);
        pause_us(300);
      };
      const auto work = [&] {
        parallel_for(0, 9, fixed(), [&](index_t, index_t) { stay_here(); });
        parallel_invoke(stay_here, stay_here, stay_here);
        task_scope scope;
        for (int i = 0; i < 4; ++i) scope.run(stay_here);
      };
      if (own.rank() == busy) work();
      own.barrier();
      own.single(work);
      own.share(0, 3, [&](index_t b, index_t e) { b <= busy&& busy < e ? work() : void(); });
    });
  }
}

TEST(M2_share, cuts_at_grains_and_gives_each_member_its_own_body) {
  for (const int size : {1, 2, 5}) {
    for (const range whole : {range{-7, 1000}, {3, 5}, {4, 4}, {9, 2}, {INT64_MIN, INT64_MAX}}) {
      const index_t grain = whole.begin == INT64_MIN ? INT64_MAX / 20 : 3;
      const chunk_log log;
      on_a_team_of(size, [&](team& own) {
        const int thread = this_thread();
        own.share(whole.begin, whole.end, grain, [&](index_t b, index_t e) {
          EXPECT_EQ(this_thread(), thread);
          EXPECT_EQ(get_thread_num(), own.rank());
          log(b, e);
        });
        EXPECT_EQ(log.items(), whole.begin < whole.end ? distance(whole.begin, whole.end) : 0);
      });
      if (whole.begin < whole.end) log.expect_cover(whole.begin, whole.end, grain);
    }
  }
}

TEST(M2_share, others_take_over_from_a_member_that_is_held_up) {
  for (const index_t slow : {0, 20}) {
    latch rest(29);
    on_a_team_of(3, [&](team& own) {
      own.share(0, 30, [&](index_t b, index_t e) {
        for (index_t i = b; i < e; ++i) {
          if (i != slow) rest.arrive();
        }
        if (b <= slow && slow < e) rest.wait();
      });
    });
  }
}

TEST(M2_share, one_after_another_never_mix_their_bodies) {
  std::vector<int> items(64);
  on_a_team_of(4, [&](team& own) {
    for (int round = 0; round < 300; ++round) {
      if (round % 50 == own.rank()) pause_us(300);
      own.share(0, items.size(), [&items, round](index_t b, index_t e) {
        for (; b < e; ++b) ASSERT_EQ(items[b]++, round);
      });
    }
  });
}

TEST(M2_share, is_closed_to_threads_outside_the_team) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "a nested team may find no thread left";
  // The other lanes of the region are idle, and would take any other work.
  parallel_for(0, 2, fixed().threads(4), [](index_t lane, index_t) {
    if (lane != 0) return;
    on_a_team_of(2, [](team& own) {
      const int thread = this_thread();
      own.share(0, 40, [&](index_t, index_t) {
        EXPECT_EQ(this_thread(), thread);
        pause_us(100);
      });
    });
  });
  set_max_threads(1);
  EXPECT_EQ(checked_team(), 1);
}

TEST(M2_share, a_member_keeps_its_own_state_in_what_it_takes_over) {
  const context_registration registration = register_host_flag();
  latch rest(19);
  on_a_team_of(2, [&](team& own) {
    const flag_scope flag(own.rank());
    const float_mode mode(own.rank() == 0 ? FE_UPWARD : FE_DOWNWARD, false);
    const scoped_threads count(5 + own.rank());
    const std::uint64_t expected = float_fingerprint();
    own.share(0, 20, [&](index_t b, index_t e) {
      EXPECT_EQ(host_flag(), own.rank());
      EXPECT_EQ(float_fingerprint(), expected);
      EXPECT_EQ(get_num_threads(), 5 + own.rank());
      for (index_t i = std::max<index_t>(b, 1); i < e; ++i) rest.arrive();
      if (b == 0) rest.wait();
    });
  });
}

TEST(M3_failure, the_others_skip_what_is_left_to_do) {
  latch has_failed;
  const auto member = [&](team& own) {
    if (own.rank() == 1) {
      EXPECT_THROW(own.share(0, 2, [](index_t, index_t) { throw failure{5}; }), failure);
      return has_failed.arrive();
    }
    has_failed.wait();
    EXPECT_THROW(own.share(0, 2, [](index_t, index_t) { ADD_FAILURE(); }), cancelled);
    own.single([] { ADD_FAILURE(); });
  };
  EXPECT_EQ(failure_from([&] { on_a_team_of(2, member); }), 5);
}

TEST(M3_failure, members_that_disagree_are_an_error) {
  using way = void (*)(team&);
  static const auto nothing = [](index_t, index_t) {};
  const way ways[] = {[](team& own) { own.barrier(); },
                      [](team& own) { own.single([] {}); },
                      [](team& own) { own.share(0, 100, nothing); },
                      [](team& own) { own.share(1, 100, nothing); },
                      [](team& own) { own.share(0, 101, nothing); },
                      [](team& own) { own.share(0, 100, 7, nothing); }};
  for (const way first : ways) {
    for (const way others : ways) {
      const auto member = [&](team& own) { (own.rank() == 0 ? first : others)(own); };
      if (first == others) continue;
      EXPECT_THROW(on_a_team_of(3, member), std::logic_error);
    }
  }
}

TEST(M3_failure, a_poll_that_throws_while_it_gathers_lets_all_start_or_none) {
  // It holds a helper between the look at the stop and its arrival.
  struct slow_token {
    int caller;
    std::atomic<bool>* is_held;
    std::atomic<bool>* has_thrown;
    [[nodiscard]] bool stop_requested() const {
      if (this_thread() == caller || is_held->exchange(true)) return false;
      EXPECT_TRUE(eventually([&] { return has_thrown->load(); }));
      pause_us(10000);  // Nothing tells when the caller has dealt with it.
      return false;
    }
  };
  EXPECT_TRUE(eventually([] {
    std::atomic<bool> is_held{false};
    std::atomic<bool> has_thrown{false};
    std::atomic<int> started{0};
    const auto poll = [&] {
      if (is_held && !has_thrown.exchange(true)) throw failure{6};
      return false;
    };
    const slow_token token{this_thread(), &is_held, &has_thrown};
    const int thrown = failure_from([&] {
      run_team(options().threads(2).stop(token).poll(poll), [&](team& own) {
        ++started;
        own.barrier();
        EXPECT_EQ(started, own.size());
      });
    });
    return thrown == 6;
  }));
}

TEST(M3_failure, releases_the_others_and_is_rethrown) {
  using place = void (*)(team&, bool throws);
  const place places[] = {[](team&, bool throws) {
                            if (throws) throw failure{5};
                          },
                          [](team& own, bool) { own.single([] { throw failure{5}; }); },
                          [](team& own, bool) {
                            own.share(0, 100, [](index_t, index_t e) {
                              if (e == 100) throw failure{5};
                            });
                          },
                          [](team& own, bool) {
                            try {
                              own.single([] { throw failure{5}; });
                            } catch (const failure&) {
                              // The others have missed what it was to do.
                            }
                          }};
  for (const int size : {1, 2, 6}) {
    for (const place where : places) {
      for (const int thrower : {0, size - 1}) {
        const auto member = [&](team& own) {
          own.barrier();
          where(own, own.rank() == thrower);
          own.barrier();
          ADD_FAILURE() << "passed a barrier without member " << thrower;
        };
        EXPECT_EQ(failure_from([&] { on_a_team_of(size, member); }), 5);
        EXPECT_GE(checked_team(options().threads(size)), 1);
      }
    }
  }
}

TEST(M3_failure, a_barrier_that_a_member_has_left_out_is_an_error) {
  for (const int leaver : {0, 2}) {
    const auto member = [&](team& own) {
      if (own.rank() != leaver) own.barrier();
    };
    EXPECT_THROW(on_a_team_of(3, member), std::logic_error);
    EXPECT_GE(checked_team(), 1);
  }
}

TEST(M3_failure, a_barrier_in_the_wrong_place_is_an_error) {
  on_a_team_of(2, [](team& own) {
    const auto expect_refusal = [&] { EXPECT_THROW(own.barrier(), std::logic_error); };
    own.single(expect_refusal);
    own.share(0, 2, [&](index_t, index_t) { expect_refusal(); });
    parallel_for(0, 2, fixed(), [&](index_t, index_t) { expect_refusal(); });
    std::thread(expect_refusal).join();
  });
  expect_refused("-3", [] { run_team([](team& own) { own.share(0, 9, -3, chunk_log()); }); });
}

TEST(M3_failure, a_context_that_cannot_be_installed_prevents_all_calls) {
  const context_registration registration =
      register_context([] { return 0; }, [](int) { throw failure{7}; }, [](int) {});
  const auto alone = [](team& own) { EXPECT_EQ(own.size(), 1); };
  EXPECT_TRUE(eventually([&] { return failure_from([&] { run_team(alone); }) == 7; }));
}

TEST(M3_failure, a_stop_reaches_its_shared_loops_and_ends_it) {
  for_each_count([](int) {
    const stop_source source;
    const options opts = options().stop(source.get_token());
    const auto member = [&](team& own) {
      own.single([&] { source.request_stop(); });
      own.share(0, 1, [](index_t, index_t) { ADD_FAILURE(); });
      ADD_FAILURE();
    };
    EXPECT_THROW(run_team(opts, member), cancelled);
    EXPECT_THROW(run_team(opts, [](team&) { ADD_FAILURE(); }), cancelled);
  });
}

}  // namespace
}  // namespace parlane_test
