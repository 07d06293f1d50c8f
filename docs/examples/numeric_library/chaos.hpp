// A small numeric library. Its interface does not mention parlane.
#pragma once

#include <cstdint>
#include <functional>

namespace chaos {

/// How one call may run.
struct execution {
  /// The most threads to use; 0 follows the process's default.
  int workers = 0;
  /// If set, it is asked now and then on the calling thread whether to give up.
  std::function<bool()> interrupted;
};

/// Sets out[i] to where the logistic map with rates[i] is after `steps`, starting from 0.5.
/// Returns false if it was interrupted. Throws std::invalid_argument for a bad `workers`.
bool logistic(const double* rates, double* out, std::int64_t n, std::int64_t steps,
              const execution& how);

/// The sum of x[i] * y[i], with the same bits at any number of workers. Returns as logistic() does.
bool dot(const double* x, const double* y, std::int64_t n, double& result, const execution& how);

}  // namespace chaos
