// L12: a stop reaches only the calls that ask for it, through current_stop_token().
#include <algorithm>

#include "support/support.hpp"

namespace parlane_test {
namespace {

options opting_in() { return options().stop(current_stop_token()); }

/// One of each kind of call, all of which must do all their work. One that threw would abort.
void expect_everything_runs() noexcept {
  expect_loops_work();
  std::atomic<index_t> calls{0};
  const auto call = [&] { ++calls; };
  const auto nested = [&] { parallel_for(0, 4, 1, [&](index_t b, index_t e) { calls += e - b; }); };
  parallel_invoke(call, nested, [&] { parallel_invoke(call, call); });
  parallel_invoke(options().name("named").stop(stop_source().get_token()), call, nested);
  task_scope scope;
  scope.run(nested);
  EXPECT_FALSE(scope.is_cancelled());
  EXPECT_TRUE(scope.wait());
  run_team([&](team& own) { own.share(0, 4, [&](index_t b, index_t e) { calls += e - b; }); });
  EXPECT_EQ(calls, 20);

  std::vector<int> values(20000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i * 7919 % 20000);
  parallel_sort(values.begin(), values.end());
  EXPECT_TRUE(std::is_sorted(values.begin(), values.end()));
}

void expect_stopped() {
  EXPECT_TRUE(current_stop_token().stop_requested());
  const chunk_log log;
  EXPECT_THROW(parallel_for(0, 100, opting_in(), log), cancelled);
  EXPECT_EQ(log.items(), 0U);
}

/// Not a parlane::stop_token, so the call has to make a token of its own.
struct flag_token {
  const std::atomic<bool>* flag;
  [[nodiscard]] bool stop_requested() const { return *flag; }
};

/// Runs `work` once in each kind of call that can be stopped, after its stop has been requested.
void after_each_kind_of_stop(action work) {
  for (const bool is_own_type : {true, false}) {
    const auto stopped = [&](function_ref<void(const options&, action)> call) {
      const stop_source source;
      std::atomic<bool> flag{false};
      call(is_own_type ? options().stop(source.get_token()) : options().stop(flag_token{&flag}),
           [&] {
             EXPECT_FALSE(current_stop_token().stop_requested());
             source.request_stop(), flag = true;
             work();
           });
    };
    stopped([](const options& opts, action body) {
      parallel_for(0, 1, opts, [&](index_t, index_t) { body(); });
    });
    stopped([](const options& opts, action body) { parallel_invoke(opts, body); });
    stopped([](const options& opts, action body) {
      run_team(opts, [&](team& own) { own.single(body); });
    });
  }
  task_scope scope;
  scope.run([&] { scope.cancel(), work(); });
  EXPECT_TRUE(scope.wait());
}

TEST(L12_reach, calls_inside_a_stopped_one_run_to_their_end) {
  for_each_count([](int) { after_each_kind_of_stop(&expect_everything_runs); });
}

TEST(L12_reach, calls_that_take_the_token_stop_on_any_thread_and_at_any_depth) {
  for_each_count([](int) {
    after_each_kind_of_stop([] {
      expect_stopped();
      parallel_for(0, 4, fixed(), [](index_t, index_t) {
        parallel_invoke(&expect_stopped, [] { parallel_invoke(&expect_stopped, &expect_stopped); });
      });
      run_concurrent(3, [](int) { expect_stopped(); });
    });
  });
}

TEST(L12_reach, the_token_is_that_of_the_innermost_call_that_can_stop) {
  EXPECT_FALSE(current_stop_token().stop_requested());
  after_each_kind_of_stop([] {
    const auto expect_running = [] { EXPECT_FALSE(current_stop_token().stop_requested()); };
    parallel_invoke(options().stop(stop_source().get_token()), expect_running);
    parallel_invoke(options().poll([] { return false; }), expect_running);
    task_scope scope;
    scope.run(expect_running);
    scope.wait();
    launch(expect_running).get();
    parallel_invoke(options().stop(stop_token()), &expect_stopped);
  });
}

TEST(L12_reach, a_task_and_the_end_of_what_it_holds_are_outside_the_waiters_loop) {
  const auto expect_outside = [](const void* /*held*/) {
    EXPECT_FALSE(current_stop_token().stop_requested() || in_parallel_region());
  };
  const auto held = [&] { return std::shared_ptr<const void>(nullptr, expect_outside); };
  while_task_threads_are_held([&] {
    future<void> task = launch([kept = held()] { return kept; }).then([](const auto&) {});
    task_group group;
    group.run([kept = held()] {});
    const stop_source source;
    parallel_for(0, 1, options().stop(source.get_token()), [&](index_t, index_t) {
      source.request_stop();
      task.get();
      group.wait();
    });
  });
}

TEST(L12_reach, a_guard_hides_the_token_until_it_ends) {
  for_each_count([](int) {
    after_each_kind_of_stop([] {
      {
        const scoped_no_stop outer;
        { const scoped_no_stop inner; }
        parallel_for(0, 4, fixed(), [](index_t, index_t) {
          const chunk_log log;
          parallel_for(0, 100, opting_in(), log);
          log.expect_cover(0, 100);
        });
        after_each_kind_of_stop(&expect_stopped);
      }
      expect_stopped();
    });
  });
}

TEST(L12_reach, only_calls_that_take_the_token_call_the_poll) {
  bool is_interrupted = false;
  int polls = 0;
  const auto body = [&](index_t, index_t) {
    const int before = polls;
    is_interrupted = true;
    expect_everything_runs();
    EXPECT_EQ(polls, before);
    parallel_for(0, INT64_MAX, opting_in().threads(1), [](index_t, index_t) { pause_us(100); });
  };
  const auto poll = [&] { return ++polls, is_interrupted ? throw failure{5} : false; };
  EXPECT_EQ(failure_from([&] { parallel_for(0, 1, options().poll(poll), body); }), 5);
}

TEST(L12_reach, a_token_outlives_its_call_and_keeps_the_last_answer) {
  for (const bool is_stopped : {false, true}) {
    auto flag = std::make_unique<std::atomic<bool>>(false);
    stop_token kept;
    parallel_invoke(options().stop(flag_token{flag.get()}), [&] {
      kept = current_stop_token();
      *flag = is_stopped;
    });
    *flag = !is_stopped;
    flag.reset();
    EXPECT_EQ(kept.stop_requested(), is_stopped);
  }
}

TEST(L12_reach, a_call_does_not_end_while_another_thread_asks_its_token) {
  struct slow_token {
    latch* asked;
    std::atomic<bool>* is_asking;
    int caller = this_thread();
    [[nodiscard]] bool stop_requested() const {
      if (this_thread() == caller) return false;
      *is_asking = true;
      asked->arrive();
      pause_us(20000);
      return *is_asking = false;
    }
  };
  latch asked;
  std::atomic<bool> is_asking{false};
  future<bool> answer;
  parallel_invoke(options().stop(slow_token{&asked, &is_asking}), [&] {
    answer = launch([token = current_stop_token()] { return token.stop_requested(); });
    asked.wait();
  });
  EXPECT_FALSE(is_asking);
  EXPECT_FALSE(answer.get());
}

TEST(L12_reach, checks_grow_no_faster_than_the_depth) {
  struct counting_token {
    std::atomic<int>* checks;
    [[nodiscard]] bool stop_requested() const { return ++*checks < 0; }
  };
  constexpr int depth = 200;
  for (const bool passes_on : {false, true}) {
    std::atomic<int> checks{0};
    const options own = options().stop(counting_token{&checks});
    const auto descend = [&](const auto& again, int left) -> void {
      if (left == 0) return;
      parallel_invoke(
          passes_on && left != depth ? opting_in() : own, [&] { again(again, left - 1); }, [] {});
    };
    descend(descend, depth);
    EXPECT_LT(checks, 10 * depth);
  }
}

TEST(L12_reach, a_loop_in_a_scope_is_one_call_at_a_count_of_one) {
  const scoped_threads one(1);
  const chunk_log log;
  task_scope scope;
  scope.run([&] { parallel_for(0, 100000, log); });
  scope.wait();
  parallel_for(0, 100000, opting_in(), log);
  EXPECT_EQ(log.chunks().size(), 2U);
}

}  // namespace
}  // namespace parlane_test
