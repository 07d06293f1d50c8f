#pragma once

#include <algorithm>
#include <parlane/parallel_accumulate.hpp>
#include <vector>

namespace parlane {
inline namespace v1 {

namespace detail {

/// One accumulator for each run of chunks that a lane gets one after another.
template <class T>
class run_accumulators {
 public:
  run_accumulators() noexcept = default;
  run_accumulators(const run_accumulators&) = delete;
  run_accumulators& operator=(const run_accumulators&) = delete;
  ~run_accumulators() {
    each_run([](run* each) { delete each; });
  }

  template <class Make>
  T& for_chunk(Make& make, index_t begin, index_t end) {
    void*& newest = lanes_.own();
    // Mostly the newest, but a lane may take back what follows an earlier run of its own.
    run* found = static_cast<run*>(newest);
    while (found != nullptr && found->end != begin) found = found->earlier;
    if (found == nullptr) newest = found = new run(make, begin, static_cast<run*>(newest));
    found->end = end;
    return found->value;
  }

  index_t line_up() {
    std::size_t made = 0;
    each_run([&](run* each) { first_ = each, ++made; });
    if (made == 1) return 1;
    in_order_.reserve(made);
    each_run([&](run* each) { in_order_.push_back(each); });
    std::sort(in_order_.begin(), in_order_.end(),
              [](const run* a, const run* b) { return a->begin < b->begin; });
    first_ = in_order_.front();
    return static_cast<index_t>(made);
  }

  T& operator[](index_t i) noexcept {
    return (i == 0 ? first_ : in_order_[static_cast<std::size_t>(i)])->value;
  }

 private:
  struct alignas(apart<T>) run {
    template <class Make>
    run(Make& make, index_t first, run* before) : value(make()), begin(first), earlier(before) {}

    T value;
    index_t begin;
    index_t end = 0;
    /// The one that its lane made before it.
    run* earlier;
  };

  /// `visit` may delete its run.
  template <class Visit>
  void each_run(Visit visit) {
    for (int lane = 0, end = lanes_.end(); lane < end; ++lane) {
      for (run* each = static_cast<run*>(lanes_[lane]); each != nullptr;) {
        visit(std::exchange(each, each->earlier));
      }
    }
  }

  /// Each entry is its lane's newest run.
  lane_table lanes_;
  run* first_ = nullptr;
  /// Empty if there is only one, which spares a short loop the allocation.
  std::vector<run*> in_order_;
};

}  // namespace detail

/// As parallel_accumulate, but each accumulator covers one contiguous run of the range, which is
/// filled from left to right, and `merge(into, from)` always gets the run that follows `into`. So
/// `merge` must be associative, and need not commute. A new accumulator is made only where work has
/// moved to another lane; those places vary, so rounded sums do too. An empty range gives `make()`.
/// Throws as parallel_for, and std::bad_alloc.
template <class Begin, class End, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_ordered_accumulate(
    Begin begin, End end, const options& opts, Make&& make, Fill&& fill, Merge&& merge,
    detail::call_site site = detail::here()) {
  return detail::accumulate_in<detail::run_accumulators>(
      site, "parallel_ordered_accumulate", detail::to_index(begin), detail::to_index(end),
      detail::options_access::values(opts), make, fill, merge);
}

/// The same, cut at multiples of `grain` from `begin`.
template <class Begin, class End, class Grain, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_ordered_accumulate(
    Begin begin, End end, Grain grain, Make&& make, Fill&& fill, Merge&& merge,
    detail::call_site site = detail::here()) {
  return parlane::parallel_ordered_accumulate(begin, end, options().grain(grain), make, fill, merge,
                                              site);
}

/// The same, with the chunks chosen by timing.
template <class Begin, class End, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_ordered_accumulate(
    Begin begin, End end, Make&& make, Fill&& fill, Merge&& merge,
    detail::call_site site = detail::here()) {
  return parlane::parallel_ordered_accumulate(begin, end, options(), make, fill, merge, site);
}

}  // namespace v1
}  // namespace parlane
