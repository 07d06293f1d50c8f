#pragma once

#include <chrono>
#include <parlane/parallel_for.hpp>
#include <type_traits>
#include <vector>

namespace parlane {
inline namespace v1 {

/// One setting, and the median time of a run with it.
struct tuning_point {
  int threads;
  index_t grain;
  double seconds;

  /// The setting as the options of a loop.
  [[nodiscard]] options to_options() const { return options().threads(threads).grain(grain); }
};

/// What tune_grain() found.
struct tuning_result {
  /// The fewest threads, and then the smallest grain, that come within 5% of the fastest point.
  tuning_point best;
  /// The points that were measured, by count and then grain. The first is the serial one.
  std::vector<tuning_point> curve;
  /// Whether the budget allowed at least three samples of every setting.
  bool complete;
  /// Whether the samples of a setting differed too much to trust `best`, as on a busy machine.
  bool noisy = false;
};

namespace detail {

/// A kernel with its type erased, and where its curve goes.
struct tuning_job {
  void* self;
  void (*run)(void* self, const options& opts, index_t times);
  void* curve;
  void (*add_point)(void* curve, const tuning_point& point);
};

/// Returns whether the sweep was complete.
PARLANE_API bool run_tuning(index_t begin, index_t end, double budget_seconds,
                            const tuning_job& job, tuning_point& best, bool& noisy);

}  // namespace detail

/// Times `kernel` over [begin, end) many times, at counts up to get_num_threads() and grains that
/// are powers of two. The kernel is a loop's `body(b, e)`, or a `kernel(opts)` that runs its own
/// loops over that range. It is run at least once, and no more once `budget` is spent. Throws what
/// it throws, and std::invalid_argument for an empty range or a budget that is not above zero.
template <class Begin, class End, class Kernel>
[[nodiscard]] tuning_result tune_grain(Begin begin, End end, std::chrono::duration<double> budget,
                                       Kernel&& kernel, detail::call_site site = detail::here()) {
  constexpr bool is_body = std::is_invocable_v<Kernel&, index_t, index_t>;
  static_assert(is_body || std::is_invocable_v<Kernel&, const options&>,
                "parlane: the kernel must be callable as kernel(begin, end) or kernel(options)");
  const index_t first = detail::to_index(begin);
  const index_t last = detail::to_index(end);
  if constexpr (is_body) detail::check_bounds<std::remove_reference_t<Kernel>>(first, last);
  auto repeat = [&](const options& opts, index_t times) {
    for (; times > 0; --times) {
      if constexpr (is_body) {
        const detail::loop_options& values = detail::options_access::values(opts);
        detail::for_range(first, last, values.grain, &values, kernel);
      } else {
        static_cast<void>(kernel(opts));
      }
    }
  };

  const detail::recorded_call recorded(site, "tune_grain", detail::call_kind::unjudged, first, last,
                                       detail::no_grain, nullptr);
  tuning_result result{};
  const detail::tuning_job job{&repeat,
                               [](void* self, const options& opts, index_t times) {
                                 (*static_cast<decltype(repeat)*>(self))(opts, times);
                               },
                               &result.curve,
                               [](void* curve, const tuning_point& point) {
                                 static_cast<std::vector<tuning_point>*>(curve)->push_back(point);
                               }};
  result.complete = detail::run_tuning(first, last, budget.count(), job, result.best, result.noisy);
  return result;
}

/// The same, with a budget of half a second.
template <class Begin, class End, class Kernel>
[[nodiscard]] tuning_result tune_grain(Begin begin, End end, Kernel&& kernel,
                                       detail::call_site site = detail::here()) {
  return parlane::tune_grain(begin, end, std::chrono::milliseconds(500), kernel, site);
}

}  // namespace v1
}  // namespace parlane
