// The search of the tuners: which of some settings is the smallest that is about as fast as any.
#pragma once

#include <cstdint>
#include <parlane/index.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

struct search_job {
  /// At least 1. They are measured in the order of their numbers, as far as the budget goes.
  int settings;
  /// Those numbers, from the setting that is wanted most to the one that is wanted least.
  const int* preferred;
  void* self;
  /// Runs the kernel `times` times, and returns the nanoseconds that this took.
  std::int64_t (*run)(void* self, int setting, index_t times);
};

struct search_result {
  /// The first of the preferred settings that comes within 5% of the fastest.
  int best;
  /// Every setting has at least three samples.
  bool complete;
  /// The samples differ too much for that 5% to mean anything.
  bool noisy;
};

/// Sets `seconds[i]` to the median time of a run with setting i, or to a negative number if it has
/// not been measured. Setting 0 always is. Throws what `run` throws, std::bad_alloc, and
/// std::invalid_argument for a budget that is not above zero.
PARLANE_API search_result run_search(const search_job& job, double budget_seconds, double* seconds);

}  // namespace detail
}  // namespace v1
}  // namespace parlane
