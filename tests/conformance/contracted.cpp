#include "contracted.hpp"

#include <parlane/parallel_reduce.hpp>

namespace parlane_test {

double contracted_reduce(const double* values, parlane::index_t count,
                         const parlane::options& opts) {
  const auto fold = [values](parlane::index_t b, parlane::index_t e, double sum) {
    // A copy that is inlined where b is known to be 0 loses the products with this, and so fuses
    // the others. Compilers differ in which side of a sum they fuse, hence both orders.
    const auto one = static_cast<double>((b >> 40) + 1);
    for (parlane::index_t i = b; i < e; ++i) {
      const double x = values[i];
      const double y = x * 0.3;
      sum += (one * x + x * x) * (y * y + one * y);
    }
    // Inlined, this product could fuse with the sum in combine.
    return sum * 0.7;
  };
  return parlane::parallel_reduce(0, count, opts, 0.0, fold,
                                  [](double left, double right) { return left + right; });
}

}  // namespace parlane_test
