// Calls that must not throw for the stop of a loop around them.
#include <algorithm>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// One of each kind of call, all of which must do all their work.
void expect_everything_runs() {
  expect_loops_work();
  std::atomic<index_t> calls{0};
  const auto call = [&] { ++calls; };
  const auto nested = [&] { parallel_for(0, 4, 1, [&](index_t b, index_t e) { calls += e - b; }); };
  parallel_invoke(call, nested, [&] { parallel_invoke(call, call); });
  parallel_invoke(options().name("named"), call, nested);
  task_scope scope;
  scope.run(nested);
  EXPECT_FALSE(scope.is_cancelled());
  EXPECT_TRUE(scope.wait());
  EXPECT_EQ(calls, 16);

  std::vector<int> values(20000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i * 7919 % 20000);
  parallel_sort(values.begin(), values.end());
  EXPECT_TRUE(std::is_sorted(values.begin(), values.end()));
}

void expect_stopped() {
  EXPECT_THROW(parallel_for(0, 100, 1, [](index_t, index_t) {}), cancelled);
}

/// Runs `work` where a stop has been requested: in a loop, in an inline one inside that, and in
/// a scope.
void after_each_kind_of_stop(action work) {
  const auto stopped = [&](auto wrap) {
    const stop_source source;
    const auto body = [&] {
      source.request_stop();
      work();
    };
    parallel_for(0, 1, options().stop(source.get_token()), [&](index_t, index_t) { wrap(body); });
  };
  stopped([](action body) { body(); });
  stopped([](action body) { parallel_for(0, 1, [&](index_t, index_t) { body(); }); });
  task_scope scope;
  scope.run([&] {
    scope.cancel();
    work();
  });
  static_cast<void>(scope.wait());
}

void while_unwinding(action work) {
  struct cleanup {
    action run;
    ~cleanup() { EXPECT_NO_THROW(run()); }
  };
  EXPECT_EQ(failure_from([&] {
              const cleanup at_the_end{work};
              throw failure{1};
            }),
            1);
}

/// Expects a stop to reach the loops inside its own, on the caller and on helpers.
void expect_own_stop_applies() {
  const int count = get_num_threads();
  const stop_source source;
  latch all(count);
  const auto body = [&](index_t, index_t) {
    all.arrive_and_wait();
    source.request_stop();
    expect_stopped();
  };
  parallel_for(0, count, fixed().stop(source.get_token()), body);

  task_scope scope;
  scope.run([&] {
    scope.cancel();
    expect_stopped();
  });
  static_cast<void>(scope.wait());
}

TEST(L12_shield, keeps_a_stop_out_until_it_ends) {
  for_each_count([](int) {
    after_each_kind_of_stop([] {
      {
        const scoped_no_stop outer;
        { const scoped_no_stop inner; }
        EXPECT_NO_THROW(expect_everything_runs());
      }
      expect_stopped();
    });
  });
}

TEST(L12_shield, is_not_needed_while_an_exception_unwinds) {
  for_each_count([](int) {
    after_each_kind_of_stop([] {
      while_unwinding(&expect_everything_runs);
      expect_stopped();
    });
  });
}

TEST(L12_shield, keeps_the_poll_from_being_called) {
  int polls = 0;
  parallel_for(0, 1, options().poll([&] { return ++polls < 0; }), [&](index_t, index_t) {
    const int before = polls;
    while_unwinding(&expect_everything_runs);
    const scoped_no_stop guard;
    expect_everything_runs();
    EXPECT_EQ(polls, before);
  });
}

TEST(L12_shield, leaves_a_call_its_own_stop) {
  for_each_count([](int) {
    while_unwinding(&expect_own_stop_applies);
    while_unwinding([] { after_each_kind_of_stop([] { while_unwinding(&expect_loops_work); }); });
    const scoped_no_stop guard;
    expect_own_stop_applies();
  });
}

}  // namespace
}  // namespace parlane_test
