#include "contracted.hpp"

#include <parlane/parallel_reduce.hpp>

namespace parlane_test {

double contracted_reduce(const double* values, parlane::index_t begin, parlane::index_t end,
                         const parlane::options& opts) {
  const auto fold = [values](parlane::index_t b, parlane::index_t e, double sum) {
    for (parlane::index_t i = b; i < e; ++i) sum += values[i] * values[i] + values[i] * 0.3;
    // Inlined, this product could fuse with the sum in combine.
    return sum * 0.7;
  };
  return parlane::parallel_reduce(begin, end, opts, 0.0, fold,
                                  [](double left, double right) { return left + right; });
}

}  // namespace parlane_test
