#include "core/platform/clock.hpp"

#include <algorithm>

namespace parlane::platform {

#if PARLANE_X86_64
namespace {

struct reading {
  nanos time;
  std::uint64_t ticks;
};

/// Both clocks at one moment. The tightest of a few tries leaves out interruptions.
reading read_both() noexcept {
  reading best{};
  std::uint64_t tightest = UINT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::uint64_t before = __builtin_ia32_rdtsc();
    const nanos time = exact_now();
    const std::uint64_t width = __builtin_ia32_rdtsc() - before;
    if (width <= tightest) {
      tightest = width;
      best = {time, before + width / 2};
    }
  }
  return best;
}

}  // namespace

std::uint64_t measure_tick_length() noexcept {
  const reading first = read_both();
  reading last = first;
  while (last.time - first.time < 5 * microsecond) last = read_both();

  __extension__ using wide = unsigned __int128;
  const wide measured = (static_cast<wide>(last.time - first.time) << 32) /
                        std::max<std::uint64_t>(last.ticks - first.ticks, 1);
  // A counter that jumped must not give a rate outside 0.25 to 8 GHz.
  const auto length =
      static_cast<std::uint64_t>(std::clamp<wide>(measured, wide{1} << 29, wide{1} << 34));

  std::uint64_t known = 0;
  return tick_length.compare_exchange_strong(known, length) ? length : known;
}
#endif

}  // namespace parlane::platform
