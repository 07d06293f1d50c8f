#include <algorithm>
#include <parlane/detail/reduction.hpp>
#include <parlane/detail/scan.hpp>
#include <parlane/settings.hpp>

namespace parlane::core {
namespace {

/// The output that a lane scans before it comes back to offset it, from the cache.
constexpr index_t round_bytes_per_lane = index_t{1024} * 1024;
constexpr index_t fewest_leaves_per_lane = 4;

/// It decides the bits of results, so it must never change.
constexpr index_t default_leaf = 2048;

/// For sizes of at least 1.
index_t divide_up(index_t size, index_t part) noexcept { return (size - 1) / part + 1; }

void scan_alone(const detail::scan_steps& steps, void* self, index_t leaves) {
  for (index_t leaf = 0; leaf < leaves; ++leaf) {
    detail::check_stop();
    steps.scan(self, leaf, leaf + 1);
    steps.chain(self, leaf, leaf + 1);
    steps.offset(self, leaf, leaf + 1);
  }
}

void scan_in_rounds(const detail::scan_steps& steps, void* self, index_t leaves, index_t most,
                    const detail::loop_options& phase) {
  const index_t round = divide_up(leaves, divide_up(leaves, most));
  for (index_t first = 0, last = 0; first < leaves; first = last) {
    last = first + std::min(round, leaves - first);
    detail::run_for(first, last, detail::no_grain, steps.scan, self, &phase);
    steps.chain(self, first, last);
    detail::run_for(first, last, detail::no_grain, steps.offset, self, &phase);
  }
}

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

void detail::run_scan(index_t items, const scan_steps& steps, void* self, index_t& leaf,
                      const loop_options& opts) {
  leaf = opts.grain == no_grain ? core::default_leaf : opts.grain;
  const index_t leaves = core::divide_up(items, leaf);
  as_one_loop(opts, [&] {
    const int count = leaves == 1 ? 1 : get_num_threads();
    if (count == 1) return core::scan_alone(steps, self, leaves);
    const index_t fitting =
        core::round_bytes_per_lane / static_cast<index_t>(steps.item_size) / leaf;
    core::scan_in_rounds(steps, self, leaves,
                         count * std::max(fitting, core::fewest_leaves_per_lane), phase_of(opts));
  });
}

}  // namespace v1
}  // namespace parlane
