// Real kernels against serial references. Their arithmetic is the same, so their bits must be.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/support.hpp"

namespace parlane_test {
namespace {

using values = std::vector<double>;

values random_values(std::size_t size, std::uint64_t seed) {
  random_source random(seed);
  values result(size);
  for (double& value : result) value = static_cast<double>(random.between(-5000, 5000)) / 999;
  return result;
}

TEST(kernels, vector_add) {
  constexpr index_t n = 50021;
  const values a = random_values(n, 1);
  const values b = random_values(n, 2);
  values expected(n);
  std::transform(a.begin(), a.end(), b.begin(), expected.begin(), std::plus<>());
  for_each_count([&](int) {
    for (const options& opts : {options(), options().grain(1024), fixed().align(16)}) {
      values sum = a;
      parallel_for(0, n, opts, [&](index_t begin, index_t end) {
        for (index_t i = begin; i < end; ++i) sum[i] += b[i];
      });
      EXPECT_EQ(sum, expected);
    }
  });
}

TEST(kernels, activation_in_blocks_with_a_scalar_tail) {
  constexpr index_t n = 10007;
  constexpr index_t block = 8;
  const auto activate = [](double x) { return 1 / (1 + std::exp(-x)) + 0.1 * std::sin(x); };
  const values input = random_values(n, 3);
  values expected(n);
  std::transform(input.begin(), input.end(), expected.begin(), activate);
  for_each_count([&](int) {
    values output(n);
    std::atomic<int> in_tails{0};
    parallel_for(0, n, options().align(block), [&](index_t i, index_t end) {
      for (; end - i >= block; i += block) {
        std::transform(&input[i], &input[i] + block, &output[i], activate);
      }
      for (; i < end; ++i, ++in_tails) output[i] = activate(input[i]);
    });
    EXPECT_EQ(output, expected);
    EXPECT_EQ(in_tails, n % block);
  });
}

TEST(kernels, tiled_matrix_product) {
  constexpr index_t rows = 67;
  constexpr index_t depth = 45;
  constexpr index_t columns = 53;
  constexpr index_t tile = 16;
  const values a = random_values(rows * depth, 4);
  const values b = random_values(depth * columns, 5);
  const auto multiply = [&](values& c, range is, range js, range ks) {
    for (index_t i = is.begin; i < is.end; ++i) {
      for (index_t k = ks.begin; k < ks.end; ++k) {
        for (index_t j = js.begin; j < js.end; ++j) {
          c[i * columns + j] += a[i * depth + k] * b[k * columns + j];
        }
      }
    }
  };
  values expected(rows * columns);
  multiply(expected, {0, rows}, {0, columns}, {0, depth});
  for_each_count([&](int) {
    values c(rows * columns);
    parallel_for(0, rows, tile, [&](index_t top, index_t bottom) {
      parallel_for(0, columns, tile, [&](index_t left, index_t right) {
        for (const range& ks : model_leaves(0, depth, tile)) {
          multiply(c, {top, bottom}, {left, right}, ks);
        }
      });
    });
    EXPECT_EQ(c, expected);
  });
}

TEST(kernels, two_pass_nonzero) {
  constexpr index_t n = 20011;
  values input = random_values(n, 6);
  std::vector<index_t> expected;
  for (index_t i = 0; i < n; ++i) {
    if (input[i] < 2) input[i] = 0;
    if (input[i] != 0) expected.push_back(i);
  }
  const auto nonzero = [&] {
    const scoped_threads hold(get_num_threads());
    const options cuts = fixed().grain(100);
    std::vector<index_t> starts(chunk_count(0, n, cuts) + 1);
    parallel_for(0, n, cuts, [&](index_t begin, index_t end) {
      for (index_t i = begin; i < end; ++i) starts[get_thread_num() + 1] += input[i] != 0 ? 1 : 0;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<index_t> found(starts.back());
    parallel_for(0, n, cuts, [&](index_t begin, index_t end) {
      index_t next = starts[get_thread_num()];
      for (index_t i = begin; i < end; ++i) {
        if (input[i] != 0) found.at(next++) = i;
      }
    });
    return found;
  };
  for_each_count([&](int) {
    EXPECT_EQ(nonzero(), expected);
    parallel_for(0, 2, 1, [&](index_t, index_t) { EXPECT_EQ(nonzero(), expected); });
  });
}

/// The five-point Laplacian of a square grid, in compressed sparse rows.
struct laplacian {
  static constexpr index_t side = 24;
  static constexpr index_t size = side * side;
  std::vector<index_t> row_starts{0};
  std::vector<index_t> columns;
  values entries;

  laplacian() {
    for (index_t row = 0; row < size; ++row) {
      for (const index_t column : {row - side, row - 1, row, row + 1, row + side}) {
        const bool in_line = column / side == row / side || column % side == row % side;
        if (column < 0 || column >= size || !in_line) continue;
        columns.push_back(column);
        entries.push_back(column == row ? 4 : -1);
      }
      row_starts.push_back(static_cast<index_t>(columns.size()));
    }
  }

  [[nodiscard]] double row_times(index_t row, const values& x) const {
    double sum = 0;
    for (index_t k = row_starts[row]; k < row_starts[row + 1]; ++k) {
      sum += entries[k] * x[columns[k]];
    }
    return sum;
  }
};

using fold_ref = function_ref<double(index_t, index_t, double)>;

/// Solves `matrix * x = rhs`. `each` runs a body over all rows, and `sum` reduces a fold over them.
values conjugate_gradient(const laplacian& matrix, const values& rhs,
                          function_ref<void(body_ref)> each, function_ref<double(fold_ref)> sum) {
  const auto dot = [&](const values& u, const values& v) {
    return sum([&](index_t b, index_t e, double total) {
      for (index_t i = b; i < e; ++i) total += u[i] * v[i];
      return total;
    });
  };
  values x(rhs.size());
  values residual = rhs;
  values direction = rhs;
  values product(rhs.size());
  double error = dot(residual, residual);
  for (int step = 0; step < 200 && error > 1e-18; ++step) {
    each([&](index_t b, index_t e) {
      for (index_t i = b; i < e; ++i) product[i] = matrix.row_times(i, direction);
    });
    const double alpha = error / dot(direction, product);
    each([&](index_t b, index_t e) {
      for (index_t i = b; i < e; ++i) {
        x[i] += alpha * direction[i];
        residual[i] -= alpha * product[i];
      }
    });
    const double previous = std::exchange(error, dot(residual, residual));
    each([&](index_t b, index_t e) {
      for (index_t i = b; i < e; ++i) direction[i] = residual[i] + error / previous * direction[i];
    });
  }
  return x;
}

TEST(kernels, conjugate_gradient_has_the_bits_of_the_serial_tree) {
  constexpr index_t n = laplacian::size;
  constexpr index_t grain = 13;
  const laplacian matrix;
  const values rhs = random_values(n, 7);
  const auto serially = [](body_ref body) { body(0, n); };
  const values expected = conjugate_gradient(matrix, rhs, serially, [](fold_ref fold) {
    return model_reduce(0, n, grain, 0.0, fold, std::plus<>());
  });
  for (index_t i = 0; i < n; ++i) ASSERT_NEAR(matrix.row_times(i, expected), rhs[i], 1e-8);
  ASSERT_NE(conjugate_gradient(matrix, rhs, serially, [](fold_ref fold) { return fold(0, n, 0); }),
            expected)
      << "this system does not show the order of the sums";

  const auto each = [](body_ref body) { parallel_for(0, n, 8, body); };
  const auto sum = [](fold_ref fold) {
    return parallel_reduce(0, n, grain, 0.0, fold, std::plus<>());
  };
  for_each_count([&](int) { EXPECT_EQ(conjugate_gradient(matrix, rhs, each, sum), expected); });
}

}  // namespace
}  // namespace parlane_test
