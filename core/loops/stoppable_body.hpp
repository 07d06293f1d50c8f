#pragma once

#include <algorithm>
#include <parlane/detail/reduction.hpp>

#include "core/loops/board.hpp"
#include "core/thread_state.hpp"

namespace parlane::core {

/// Stands in for the body of a loop that can be stopped and has more grains than units. One unit
/// may then take hours, so this cuts it further, by the clock.
struct stoppable_body {
  work what;
  std::uint64_t grain;

  void operator()(index_t begin, index_t end) const {
    // A lane claims several units only when it has found them to be short.
    if (detail::length(begin, end) > what.unit) return what.run(what.body, begin, end);
    const board& table = *this_thread().where.loop;
    for (std::uint64_t grains = 1;;) {
      const index_t cut =
          detail::advance(begin, product_up_to(grains, grain, detail::length(begin, end)));
      const platform::nanos start = platform::now();
      what.run(what.body, begin, cut);
      // A halted loop throws, so the rest need not be accounted for.
      if (cut == end || table.is_halted()) return;
      // The body forked on a helper, which halts the loop on return.
      if (table.is_orphaned() && this_thread().where.seat != 0) return;
      const platform::nanos halves = 2 * (platform::now() - start) / tuning::stoppable_chunk;
      grains = halves <= 0
                   ? product_up_to(grains, 2, UINT64_MAX)
                   : std::max<std::uint64_t>(grains / static_cast<std::uint64_t>(halves), 1);
      detail::check_stop();
      begin = cut;
    }
  }
};

}  // namespace parlane::core
