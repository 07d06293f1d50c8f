// The C API keeps the promises of the C++ one, with statuses in place of exceptions.
#include <parlane/parlane.h>

#include <stdexcept>

#include "support/support.hpp"

namespace parlane_test {
namespace {

using c_body = function_ref<int(index_t, index_t)>;

int call_body(void* body, int64_t begin, int64_t end) {
  return (*static_cast<c_body*>(body))(begin, end);
}

template <class Task>
int call_task(void* task) {
  return (*static_cast<Task*>(task))();
}

int c_for(index_t begin, index_t end, index_t grain, c_body body) {
  return parlane_parallel_for(begin, end, grain, &call_body, &body);
}

int c_for(index_t begin, index_t end, const parlane_options& opts, c_body body) {
  return parlane_parallel_for_with(begin, end, &opts, &call_body, &body);
}

int record(void* log, int64_t begin, int64_t end) {
  (*static_cast<chunk_log*>(log))(begin, end);
  return 0;
}

int succeed(void*) { return 0; }

void expect_status(int status, int wanted, const std::string& part) {
  EXPECT_EQ(status, wanted) << part;
  EXPECT_TRUE(contains(parlane_last_error(), part)) << parlane_last_error();
}

void expect_invalid(int status, const std::string& part) {
  expect_status(status, PARLANE_INVALID_ARGUMENT, part);
}

double add_terms(const std::vector<double>& terms, index_t begin, index_t end, double sum) {
  for (index_t i = begin; i < end; ++i) sum += terms[i];
  return sum;
}

int fold_terms(void* terms, int64_t begin, int64_t end, void* partial) {
  auto& sum = *static_cast<double*>(partial);
  sum = add_terms(*static_cast<std::vector<double>*>(terms), begin, end, sum);
  return 0;
}

int add(void*, void* left, const void* right) {
  *static_cast<double*>(left) += *static_cast<const double*>(right);
  return 0;
}

TEST(c_loops, cover_the_range_at_multiples_of_the_grain) {
  for_each_seed(40, [](random_source& random, int) {
    const range whole = random_range(random, 12);
    const index_t grain = random.magnitude(8) - 1;
    chunk_log log;
    EXPECT_EQ(parlane_parallel_for(whole.begin, whole.end, grain, &record, &log), 0);
    log.expect_cover(whole.begin, whole.end, std::max<index_t>(grain, 1));
    chunk_log untuned;
    EXPECT_EQ(parlane_parallel_for_with(whole.begin, whole.end, nullptr, &record, &untuned), 0);
    untuned.expect_cover(whole.begin, whole.end);
  });
}

TEST(c_loops, follow_their_options) {
  parlane_options opts = PARLANE_OPTIONS_INIT;
  opts.grain = 10;
  opts.align = 8;
  opts.threads = 3;
  opts.schedule = PARLANE_SCHEDULE_FIXED;
  chunk_log log;
  EXPECT_EQ(c_for(5, 105, opts,
                  [&](index_t begin, index_t end) {
                    EXPECT_EQ(parlane_get_thread_num(), (begin - 5) / 40);
                    EXPECT_EQ(parlane_in_parallel_region(), 1);
                    return record(&log, begin, end);
                  }),
            0);
  log.expect_fixed(5, 105, 10, 8, 3);
  EXPECT_EQ(parlane_in_parallel_region(), 0);
  int chunks = 0;
  EXPECT_EQ(parlane_chunk_count(5, 105, &opts, &chunks), 0);
  EXPECT_EQ(chunks, 3);
}

TEST(c_loops, a_failing_body_stops_the_loop_and_is_reported) {
  for_each_count([](int) {
    for (const int code : {1, -1, 42}) {
      std::atomic<int> calls{0};
      const auto fail = [&](index_t, index_t) { return ++calls, code; };
      expect_status(c_for(0, 100000, 1, fail), code, "the body returned " + std::to_string(code));
      EXPECT_LE(calls, get_num_threads());
    }
    expect_loops_work();
  });
}

TEST(c_loops, a_nested_failure_keeps_its_message_across_threads) {
  parlane_options opts = PARLANE_OPTIONS_INIT;
  opts.threads = 2;
  opts.schedule = PARLANE_SCHEDULE_FIXED;
  latch both(2);
  const auto body = [&](index_t begin, index_t) {
    both.arrive_and_wait();
    return begin == 1 ? parlane_set_num_threads(-17) : 0;
  };
  expect_invalid(c_for(0, 2, opts, body), "-17");
}

TEST(c_loops, no_exception_escapes) {
  for_each_count([](int) {
    expect_status(c_for(0, 9, 1, [](index_t, index_t) -> int { throw std::runtime_error("%s"); }),
                  PARLANE_FAILED, "%s");
    expect_status(c_for(0, 9, 1, [](index_t, index_t) -> int { throw failure{1}; }), PARLANE_FAILED,
                  "unknown type");
    expect_status(c_for(0, 9, 1, [](index_t, index_t) -> int { throw std::bad_alloc(); }),
                  PARLANE_OUT_OF_MEMORY, "memory");
  });
}

TEST(c_loops, stop_and_poll_cancel) {
  for_each_count([](int) {
    for (const bool polls : {true, false}) {
      std::atomic<index_t> done{0};
      const int caller = this_thread();
      auto enough = [&] {
        EXPECT_TRUE(!polls || this_thread() == caller);
        return done >= 5 ? 1 : 0;
      };
      parlane_options opts = PARLANE_OPTIONS_INIT;
      (polls ? opts.poll : opts.stop) = &call_task<decltype(enough)>;
      (polls ? opts.poll_context : opts.stop_context) = &enough;
      const auto body = [&](index_t begin, index_t end) {
        done += end - begin;
        pause_us(1000 * static_cast<long>(end - begin));
        return 0;
      };
      expect_status(c_for(0, 10000, opts, body), PARLANE_CANCELLED, "stopped");
      EXPECT_LT(done, 10000);
    }
  });
}

TEST(c_loops, a_cheap_body_says_nothing_about_another) {
  // A new thread remembers no loops.
  on_threads(1, [](int) {
    const scoped_threads two(2);
    const auto cheap = [](void*, int64_t, int64_t) { return 0; };
    for (int i = 0; i < 50; ++i) parlane_parallel_for_with(0, 4096, nullptr, cheap, nullptr);
    chunk_log log;
    parlane_parallel_for_with(0, 4096, nullptr, &record, &log);
    // A body that is taken for cheap starts with a long chunk, and an unknown one with one item.
    EXPECT_EQ(log.ranges().front(), (range{0, 1}));
  });
}

TEST(c_loops, bad_arguments_are_named) {
  chunk_log log;
  expect_invalid(parlane_parallel_for(0, 9, -3, &record, &log), "-3");
  expect_invalid(parlane_parallel_for(0, 9, 1, nullptr, &log), "body");
  expect_invalid(parlane_chunk_count(0, 9, nullptr, nullptr), "chunks");
  const auto refused = [&](auto field, int value) {
    parlane_options opts = PARLANE_OPTIONS_INIT;
    opts.*field = value;
    expect_invalid(parlane_parallel_for_with(0, 9, &opts, &record, &log), std::to_string(value));
  };
  refused(&parlane_options::size, 8);
  refused(&parlane_options::size, 1000000);
  refused(&parlane_options::grain, -4);
  refused(&parlane_options::align, -5);
  refused(&parlane_options::threads, 4097);
  refused(&parlane_options::schedule, 7);
  EXPECT_EQ(log.items(), 0U);
}

TEST(c_loops, newer_options_work_unless_they_set_an_unknown_field) {
  struct {
    parlane_options known;
    int64_t added;
  } newer{PARLANE_OPTIONS_INIT, 0};
  newer.known.size = sizeof(newer);
  chunk_log log;
  EXPECT_EQ(parlane_parallel_for_with(0, 9, &newer.known, &record, &log), 0);
  newer.added = 1;
  expect_invalid(parlane_parallel_for_with(0, 9, &newer.known, &record, &log), PARLANE_VERSION);
  log.expect_cover(0, 9);
}

TEST(c_reductions, give_the_bits_of_the_cpp_ones) {
  for_each_seed(40, [](random_source& random, int) {
    std::vector<double> terms(random.magnitude(13) - 1);
    for (double& term : terms) term = random.ill_conditioned();
    const auto n = static_cast<index_t>(terms.size());
    const index_t grain = random.magnitude(6) - 1;
    const auto fold = [&](index_t b, index_t e, double sum) { return add_terms(terms, b, e, sum); };

    double sum = 0.25;
    EXPECT_EQ(parlane_parallel_reduce(0, n, grain, &sum, sizeof(sum), &fold_terms, &add, &terms),
              0);
    EXPECT_EQ(bits_of(sum), bits_of(parallel_reduce(0, n, grain, 0.25, fold, std::plus<>())));
    sum = 0.25;
    parlane_parallel_reduce_with(0, n, nullptr, &sum, sizeof(sum), &fold_terms, &add, &terms);
    EXPECT_EQ(bits_of(sum), bits_of(parallel_reduce(0, n, 0.25, fold, std::plus<>())));
  });
}

TEST(c_reductions, large_aligned_partials_are_joined_in_order) {
  struct alignas(64) text {
    char letters[4096];
  };
  const auto fold = [](void*, int64_t begin, int64_t end, void* partial) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(partial) % alignof(text), 0U);
    auto* letters = static_cast<char*>(partial);
    print_leaf(begin, end, letters).copy(letters, sizeof(text) - 1);
    return 0;
  };
  const auto combine = [](void*, void* left, const void* right) {
    auto* letters = static_cast<char*>(left);
    print_pair(letters, static_cast<const char*>(right)).copy(letters, sizeof(text) - 1);
    return 0;
  };
  for_each_count([&](int) {
    for (const index_t n : {1, 14, 253}) {
      text tree{};
      EXPECT_EQ(parlane_parallel_reduce(0, n, 2, &tree, sizeof(tree), fold, combine, nullptr), 0);
      EXPECT_EQ(tree.letters, model_tree(0, n, 2));
    }
  });
}

TEST(c_reductions, a_failure_leaves_the_value_alone) {
  std::vector<double> terms(100, 1.0);
  const auto reduce = [&](std::size_t size, parlane_fold_fn fold, parlane_combine_fn combine) {
    double sum = 3;
    const int status = parlane_parallel_reduce(0, 100, 1, &sum, size, fold, combine, &terms);
    EXPECT_EQ(sum, 3);
    return status;
  };
  const auto bad_fold = [](void*, int64_t begin, int64_t, void*) { return begin == 70 ? 5 : 0; };
  const auto bad_combine = [](void*, void*, const void*) { return 6; };
  for_each_count([&](int) {
    expect_status(reduce(sizeof(double), bad_fold, &add), 5, "fold returned 5");
    expect_status(reduce(sizeof(double), &fold_terms, bad_combine), 6, "combine returned 6");
  });
  expect_invalid(reduce(0, &fold_terms, &add), "not 0");
  expect_invalid(reduce(SIZE_MAX, &fold_terms, &add), std::to_string(SIZE_MAX));
  expect_invalid(reduce(sizeof(double), nullptr, &add), "fold");
  expect_invalid(reduce(sizeof(double), &fold_terms, nullptr), "combine");
  expect_invalid(parlane_parallel_reduce(0, 9, 1, nullptr, 8, &fold_terms, &add, &terms), "value");
}

TEST(c_tasks, wait_returns_what_the_task_returned) {
  for (const int code : {0, 9}) {
    latch go;
    auto task = [&] { return go.wait(), code; };
    parlane_future* future = nullptr;
    ASSERT_EQ(parlane_launch(&call_task<decltype(task)>, &task, &future), 0);
    expect_status(parlane_wait_for(future, -1), PARLANE_TIMED_OUT, "not finished");
    EXPECT_EQ(parlane_wait_for(future, 1000), PARLANE_TIMED_OUT);
    go.arrive();
    EXPECT_EQ(parlane_wait_for(future, INT64_MAX), 0);
    EXPECT_EQ(parlane_wait(future), code);
  }
  EXPECT_STREQ(parlane_last_error(), "parlane: the task returned 9");
}

TEST(c_tasks, the_failure_of_a_detached_task_goes_to_stderr) {
  const std::string errors = in_child({}, [] {
    parlane_future* future = nullptr;
    EXPECT_EQ(parlane_launch([](void*) { return 71; }, nullptr, &future), 0);
    parlane_detach(future);
    EXPECT_EQ(parlane_post([](void*) { return 72; }, nullptr), 0);
    EXPECT_EQ(parlane_wait_for_tasks(), 0);
  });
  EXPECT_TRUE(contains(errors, "returned 71") && contains(errors, "returned 72")) << errors;
}

TEST(c_tasks, misuse_is_refused) {
  parlane_future* future = nullptr;
  ASSERT_EQ(parlane_launch([](void*) { return parlane_wait_for_tasks(); }, nullptr, &future), 0);
  expect_status(parlane_wait(future), PARLANE_INVALID_STATE, "wait_for_tasks");
  expect_invalid(parlane_launch(nullptr, nullptr, &future), "task");
  EXPECT_EQ(future, nullptr);
  expect_invalid(parlane_launch(&succeed, nullptr, nullptr), "future");
  expect_invalid(parlane_post(nullptr, nullptr), "task");
  expect_invalid(parlane_wait(nullptr), "future");
  expect_invalid(parlane_wait_for(nullptr, 0), "future");
  parlane_detach(nullptr);
}

TEST(c_settings, a_local_count_belongs_to_one_thread) {
  in_child([] {
    EXPECT_EQ(parlane_set_num_threads(3), 0);
    EXPECT_EQ(parlane_set_local_num_threads(5), 0);
    expect_invalid(parlane_set_local_num_threads(-2), "-2");
    EXPECT_EQ(parlane_get_num_threads(), 5);
    EXPECT_EQ(parlane_get_local_num_threads(), 5);
    EXPECT_EQ(parlane_get_default_num_threads(), 3);
    on_threads(1, [](int) {
      EXPECT_EQ(parlane_get_num_threads(), 3);
      EXPECT_STREQ(parlane_last_error(), "");
    });
    EXPECT_EQ(parlane_set_local_num_threads(0), 0);
    EXPECT_EQ(parlane_get_local_num_threads(), 0);
    EXPECT_EQ(get_num_threads(), 3);
  });
}

TEST(c_settings, reach_the_process) {
  in_child([] {
    EXPECT_EQ(parlane_set_num_interop_threads(7), 0);
    EXPECT_EQ(parlane_get_num_interop_threads(), 7);
    EXPECT_EQ(parlane_set_wait_policy(PARLANE_WAIT_PASSIVE), 0);
    EXPECT_EQ(parlane_get_wait_policy(), PARLANE_WAIT_PASSIVE);
    EXPECT_EQ(get_wait_policy(), wait_policy::passive);
    EXPECT_EQ(parlane_set_stack_size(1 << 21), 0);
    expect_info("2097152");
    parlane_begin_keep_awake();
    EXPECT_EQ(parlane_end_keep_awake(), 0);
    expect_status(parlane_end_keep_awake(), PARLANE_INVALID_STATE, "parlane_begin_keep_awake");
    EXPECT_EQ(parlane_release_threads(), 0);
    expect_invalid(parlane_set_num_threads(0), "not 0");
    expect_invalid(parlane_set_num_interop_threads(5000), "5000");
    expect_invalid(parlane_set_wait_policy(9), "9");
    expect_invalid(parlane_set_stack_size(12), "12");
  });
}

TEST(c_settings, the_library_describes_itself) {
  EXPECT_STREQ(parlane_version(), PARLANE_VERSION);
  EXPECT_STREQ(parlane_backend_name(), backend_name());
  EXPECT_STREQ(parlane_status_string(PARLANE_CANCELLED), "cancelled");
  EXPECT_STREQ(parlane_status_string(3), "stopped by a callback");

  const std::string whole = get_parallel_info();
  EXPECT_EQ(parlane_get_parallel_info(nullptr, 0), whole.size());
  for (const std::size_t capacity : {std::size_t{1}, std::size_t{9}, whole.size() + 1}) {
    std::string text(capacity + 1, '#');
    EXPECT_EQ(parlane_get_parallel_info(text.data(), capacity), whole.size());
    EXPECT_EQ(text, whole.substr(0, capacity - 1) + '\0' + '#');
  }
}

TEST(c_loops, an_error_is_not_hidden_by_the_stop_that_it_raised) {
  struct steps {
    latch nested_began, stop_raised, nested_ended;
    std::atomic<bool> stop{false};
  } shared;
  parlane_options how = PARLANE_OPTIONS_INIT;
  how.threads = 2;
  how.schedule = PARLANE_SCHEDULE_FIXED;
  how.stop = [](void* all) { return static_cast<steps*>(all)->stop ? 1 : 0; };
  how.stop_context = &shared;
  const auto body = [](void* context, int64_t begin, int64_t) {
    steps& all = *static_cast<steps*>(context);
    if (begin == 0) {
      all.nested_began.wait();
      all.stop = true;
      all.stop_raised.arrive();
      all.nested_ended.wait();
      pause_us(20000);  // For the other body's status to be recorded first.
      return 42;
    }
    const auto item = [](void* same, int64_t, int64_t) {
      static_cast<steps*>(same)->nested_began.arrive();
      static_cast<steps*>(same)->stop_raised.wait();
      return 0;
    };
    stop_token token = current_stop_token();
    parlane_options nested = PARLANE_OPTIONS_INIT;
    nested.stop = [](void* outer) {
      return static_cast<stop_token*>(outer)->stop_requested() ? 1 : 0;
    };
    nested.stop_context = &token;
    const int status = parlane_parallel_for_with(0, 5000, &nested, item, context);
    EXPECT_EQ(status, PARLANE_CANCELLED);
    all.nested_ended.arrive();
    return status;
  };
  EXPECT_EQ(parlane_parallel_for_with(0, 2, &how, body, &shared), 42);
}

}  // namespace
}  // namespace parlane_test
