#pragma once

#include <parlane/options.hpp>

namespace parlane_test {

/// A reduction of products, compiled so that the optimiser may fuse them with the sums.
double contracted_reduce(const double* values, parlane::index_t count,
                         const parlane::options& opts);

}  // namespace parlane_test
