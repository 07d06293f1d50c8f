// R1 to R3.
#include <array>

#include "contracted.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

std::vector<double> ill_conditioned(std::size_t size) {
  random_source random(size);
  std::vector<double> values(size);
  for (double& value : values) value = random.ill_conditioned();
  return values;
}

struct sum_of {
  const std::vector<double>& values;
  double operator()(index_t begin, index_t end, double sum) const {
    for (index_t i = begin; i < end; ++i) sum += values[i];
    return sum;
  }
};

TEST(R1_same_bits, whatever_the_count_schedule_and_nesting) {
  const std::vector<double> values = ill_conditioned(5003);
  const sum_of fold{values};
  for (const index_t grain : {1, 7, 64, 1000}) {
    const double expected = model_reduce(0, 5003, grain, 0.0, fold, std::plus<>());
    ASSERT_NE(expected, fold(0, 5003, 0.0)) << "these values do not show the order of the sum";
    const auto check = [&](const options& opts) {
      EXPECT_EQ(bits_of(parallel_reduce(0, 5003, opts.grain(grain), 0.0, fold, std::plus<>())),
                bits_of(expected));
    };
    for_each_count([&](int) {
      check(balanced());
      check(fixed().align(16));
      check(options().threads(5));
      check(options().poll([] { return false; }));
      parallel_for(0, 3, 1, [&](index_t, index_t) { check(balanced()); });
      in_a_task([&] { check(balanced()); });
    });
  }
}

TEST(R1_same_bits, whatever_the_timing) {
  const std::vector<double> values = ill_conditioned(600);
  const double expected = model_reduce(0, 600, 5, 0.0, sum_of{values}, std::plus<>());
  for_each_seed(30, [&](random_source& random, int) {
    const std::uint64_t delays = random.next();
    const auto fold = [&](index_t b, index_t e, double sum) {
      if (random_source(delays + b).between(0, 15) == 0) pause_us(400);
      return sum_of{values}(b, e, sum);
    };
    EXPECT_EQ(bits_of(parallel_reduce(0, 600, 5, 0.0, fold, std::plus<>())), bits_of(expected));
  });
}

TEST(R1_same_bits, in_each_floating_point_mode) {
  const std::vector<double> values = ill_conditioned(600);
  const auto slow_fold = [&](index_t b, index_t e, double sum) {
    if (b % 100 == 0) pause_us(500);
    return sum_of{values}(b, e, sum);
  };
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD}) {
    const float_mode mode(rounding, true);
    const double expected = model_reduce(0, 600, 5, 0.0, sum_of{values}, std::plus<>());
    for_each_count([&](int) {
      EXPECT_EQ(bits_of(parallel_reduce(0, 600, 5, 0.0, slow_fold, std::plus<>())),
                bits_of(expected));
    });
  }
}

TEST(R1_same_bits, on_every_path_through_code_with_fused_multiply_add) {
  for_each_seed(200, [](random_source& random, int) {
    std::vector<double> values(random.magnitude(8));
    for (double& value : values) value = static_cast<double>(random.between(-999, 999)) / 997;
    const auto n = static_cast<index_t>(values.size());
    const index_t grain = 1 + n / random.between(1, 40);
    const options opts = options().grain(grain);
    // The model's leaves come from the inline path, one call each.
    const auto leaf = [&](index_t b, index_t e, double) {
      return contracted_reduce(values.data() + b, e - b, opts);
    };
    EXPECT_EQ(bits_of(contracted_reduce(values.data(), n, opts)),
              bits_of(model_reduce(0, n, grain, 0.0, leaf, std::plus<>())));
  });
}

std::string tree_of(index_t begin, index_t end, index_t grain) {
  return parallel_reduce(begin, end, grain, std::string(), print_leaf, print_pair);
}

TEST(R2_the_tree, worked_examples) {
  for_each_count([](int) {
    EXPECT_EQ(tree_of(3, 5, 2), "3:5");
    EXPECT_EQ(tree_of(3, 8, 2), "((3:5 5:7) 7:8)");
    EXPECT_EQ(tree_of(0, 4, 1), "((0:1 1:2) (2:3 3:4))");
    EXPECT_EQ(tree_of(0, 7, 1), "(((0:1 1:2) (2:3 3:4)) ((4:5 5:6) 6:7))");
  });
}

TEST(R2_the_tree, every_small_number_of_leaves_matches_the_model) {
  for_each_count([](int) {
    for (index_t n = 1; n <= 70; ++n) ASSERT_EQ(tree_of(0, n, 1), model_tree(0, n, 1));
  });
}

TEST(R2_the_tree, random_reductions_match_the_model) {
  for_each_seed(200, [](random_source& random, int) {
    const range r = random_range(random, random.between(0, 2) == 0 ? 63 : 12);
    const index_t grain = std::max<index_t>(1, (r.end - r.begin) / random.magnitude(9));
    EXPECT_EQ(tree_of(r.begin, r.end, grain), model_tree(r.begin, r.end, grain));
  });
}

TEST(R2_the_tree, the_whole_index_range_does_not_overflow) {
  for_each_count([](int) {
    for (const index_t grain : {index_t{1} << 58, (index_t{1} << 61) + 1, INT64_MAX}) {
      EXPECT_EQ(tree_of(INT64_MIN, INT64_MAX, grain), model_tree(INT64_MIN, INT64_MAX, grain));
    }
  });
}

TEST(R2_the_tree, no_grain_means_a_power_of_two_up_to_the_square_root) {
  EXPECT_EQ(parallel_reduce(0, 5, std::string(), print_leaf, print_pair), "((0:2 2:4) 4:5)");
  for_each_count([](int) {
    for (const index_t n : {1, 2, 3, 4, 15, 16, 17, 63, 64, 255, 256, 1023, 1024, 65535, 65536}) {
      const std::string expected = model_tree(-9, n - 9, model_default_grain(n));
      EXPECT_EQ(parallel_reduce(-9, n - 9, std::string(), print_leaf, print_pair), expected);
      EXPECT_EQ(parallel_reduce(-9, n - 9, fixed(), std::string(), print_leaf, print_pair),
                expected);
    }
  });
}

// A square root taken in floating point rounds these up to the next power of two.
TEST(R2_the_tree, the_default_grain_is_exact_for_huge_ranges) {
  for (const range r : {range{0, (index_t{1} << 62) - 1}, range{INT64_MIN, INT64_MAX}}) {
    const auto first_leaf_only = [&](index_t b, index_t e, int) -> int {
      EXPECT_EQ(e - b, model_default_grain(distance(r.begin, r.end)));
      throw failure{1};
    };
    const auto reduce = [&] {
      return parallel_reduce(r.begin, r.end, 0, first_leaf_only, std::plus<>());
    };
    EXPECT_EQ(failure_from(reduce), 1);
  }
}

TEST(R2_the_tree, fold_runs_once_per_leaf_and_starts_from_the_identity) {
  for_each_count([](int) {
    const chunk_log log;
    std::atomic<int> combines{0};
    const auto fold = [&](index_t b, index_t e, int identity) {
      EXPECT_EQ(identity, 42);
      log(b, e);
      return 1;
    };
    const auto combine = [&](int left, int right) { return ++combines, left + right; };
    EXPECT_EQ(parallel_reduce(-10, 991, 10, 42, fold, combine), 101);
    EXPECT_EQ(log.ranges(), model_leaves(-10, 991, 10));
    EXPECT_EQ(combines, 100);
    EXPECT_EQ(parallel_reduce(5, 5, 10, 42, fold, combine), 42);
    EXPECT_EQ(parallel_reduce(6, 5, 42, fold, combine), 42);
    EXPECT_EQ(log.chunks().size(), 101U);
  });
}

TEST(R3_partials, combine_need_not_commute) {
  std::string text;
  for (int i = 0; i < 3000; ++i) text += static_cast<char>('a' + i * i % 26);
  const auto fold = [&](index_t b, index_t e, std::string part) {
    return std::move(part.append(text, b, e - b));
  };
  for_each_count([&](int) {
    EXPECT_EQ(parallel_reduce(0, text.size(), 7, std::string(), fold, std::plus<>()), text);
  });
}

TEST(R3_partials, may_be_bool) {
  for_each_count([](int) {
    for (const index_t wanted : {0, 499, 999, 1000}) {
      const auto holds = [&](index_t b, index_t e, bool) { return b <= wanted && wanted < e; };
      EXPECT_EQ(parallel_reduce(0, 1000, 1, false, holds, std::logical_or<>()), wanted < 1000);
    }
  });
}

TEST(R3_partials, may_be_large_and_over_aligned) {
  struct alignas(256) histogram {
    std::array<int, 2048> bins{};
  };
  const auto fold = [](index_t b, index_t e, histogram part) {
    for (index_t i = b; i < e; ++i) ++part.bins[i % 8];
    return part;
  };
  const auto combine = [](histogram&& left, histogram&& right) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&left) % 256, 0U);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&right) % 256, 0U);
    for (int i = 0; i < 8; ++i) left.bins[i] += right.bins[i];
    return left;
  };
  for_each_count(
      [&](int) { EXPECT_EQ(parallel_reduce(0, 800, 3, histogram(), fold, combine).bins[5], 100); });
}

/// A sum that cannot be copied, and counts its instances.
class partial {
 public:
  partial(gauge& live, index_t sum) : live_(&live), sum_(sum) { live_->raise(); }
  partial(partial&& other) noexcept : partial(*other.live_, std::exchange(other.sum_, -1)) {}
  partial& operator=(partial&& other) noexcept {
    sum_ = std::exchange(other.sum_, -1);
    return *this;
  }
  ~partial() { live_->lower(); }
  [[nodiscard]] index_t sum() const { return sum_; }

 private:
  gauge* live_;
  index_t sum_;
};

/// Counts n leaves, calling `on_fold` and `on_combine` with the leaf and the sum so far.
index_t count_leaves(index_t n, gauge& live, function_ref<void(index_t)> on_fold,
                     function_ref<void(index_t)> on_combine) {
  const auto fold = [&](index_t b, index_t e, const partial&) {
    on_fold(b);
    return partial(live, e - b);
  };
  const auto combine = [&](partial left, partial right) {
    on_combine(left.sum() + right.sum());
    return partial(live, left.sum() + right.sum());
  };
  return parallel_reduce(0, n, 1, partial(live, 0), fold, combine).sum();
}

TEST(R3_partials, are_moved_and_few_are_alive_at_once) {
  for_each_count([](int count) {
    constexpr int log_n = 15;
    gauge live;
    // A slow first leaf keeps everything else waiting to be combined.
    const auto slow_start = [](index_t leaf) {
      if (leaf == 0) pause_us(10000);
    };
    EXPECT_EQ(count_leaves(1 << log_n, live, slow_start, [](index_t) {}), 1 << log_n);
    EXPECT_LE(live.peak(), 4 * count * log_n);
    EXPECT_EQ(live.level(), 0);
  });
}

TEST(R3_partials, are_all_destroyed_when_fold_or_combine_throws) {
  const auto nothing = [](index_t) {};
  for_each_count([&](int) {
    for (const int at : {2, 64, 256, 999, 1000}) {
      gauge live;
      const auto trap = [at](index_t value) {
        if (value >= at) throw failure{at};
      };
      EXPECT_EQ(failure_from([&] { count_leaves(1001, live, trap, nothing); }), at);
      EXPECT_EQ(failure_from([&] { count_leaves(1001, live, nothing, trap); }), at);
      EXPECT_EQ(live.level(), 0);
    }
  });
}

}  // namespace
}  // namespace parlane_test
