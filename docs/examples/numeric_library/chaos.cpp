#include "chaos.hpp"

#include <parlane/parlane.hpp>

namespace chaos {
namespace {

template <class Kernel>
bool run(const execution& how, Kernel kernel) {
  parlane::options opts;
  if (how.workers != 0) opts = opts.threads(how.workers);
  if (how.interrupted) opts = opts.poll(std::cref(how.interrupted));
  try {
    kernel(opts);
    return true;
  } catch (const parlane::cancelled&) {
    return false;
  }
}

}  // namespace

bool logistic(const double* rates, double* out, std::int64_t n, std::int64_t steps,
              const execution& how) {
  return run(how, [&](const parlane::options& opts) {
    parlane::parallel_for(0, n, opts, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        double x = 0.5;
        for (std::int64_t step = 0; step < steps; ++step) x = rates[i] * x * (1 - x);
        out[i] = x;
      }
    });
  });
}

bool dot(const double* x, const double* y, std::int64_t n, double& result, const execution& how) {
  const auto fold = [&](std::int64_t begin, std::int64_t end, double sum) {
    for (std::int64_t i = begin; i < end; ++i) sum += x[i] * y[i];
    return sum;
  };
  return run(how, [&](const parlane::options& opts) {
    result = parlane::parallel_reduce(0, n, opts.grain(4096), 0.0, fold, std::plus<>());
  });
}

}  // namespace chaos
