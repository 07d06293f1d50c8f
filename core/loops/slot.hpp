#pragma once

#include <atomic>
#include <cstdint>

#include "core/loops/partition.hpp"
#include "core/platform/cpu.hpp"
#include "core/steps.hpp"

namespace parlane::core {

class board;

/// Counts the loops that a board has held.
using epoch_t = std::uint64_t;

/// The unclaimed work of one seat, in one word: either a span, or the epoch in which the seat last
/// ran dry. A home seat whose word shows an earlier epoch is *untouched* and stands for its whole
/// home. So a caller never writes to its helpers' slots to start a loop, and a helper that comes
/// late cannot claim twice: every home runs dry before its loop ends, and epochs never repeat.
class alignas(platform::cache_line) slot {
 public:
  /// Takes an untouched home, leaving `rest` of it for others. Returns false if it was touched.
  bool touch(epoch_t epoch, span rest) noexcept {
    on_step(step::claim_home);
    std::uint64_t seen = word_.load();
    if (!is_untouched(seen, epoch)) return false;
    on_step(step::claim_home);
    return word_.compare_exchange_strong(seen, encode(rest, epoch));
  }

  /// For the caller, before it opens a loop. Relaxed: opening publishes it.
  void prepare(epoch_t epoch, span units) noexcept {
    word_.store(encode(units, epoch), std::memory_order_relaxed);
  }

  /// For the occupant, when the slot is dry and nobody can take it for untouched.
  void deposit(epoch_t epoch, span units) noexcept {
    on_step(step::deposit);
    word_.store(encode(units, epoch));
  }

  /// For the occupant: claims from the front, up to where `cut(span)` says. Empty if it is dry.
  template <class Cut>
  span take_front(epoch_t epoch, Cut cut) noexcept {
    for (std::uint64_t seen = word_.load(); holds_span(seen);) {
      const span all = decode(seen);
      const std::uint32_t middle = cut(all);
      on_step(step::claim);
      if (word_.compare_exchange_weak(seen, encode({middle, all.last}, epoch))) {
        return {all.first, middle};
      }
    }
    return {};
  }

  /// For thieves: claims the back half. Empty if it is dry or untouched.
  span take_back(epoch_t epoch) noexcept {
    for (std::uint64_t seen = word_.load(); holds_span(seen);) {
      const span all = decode(seen);
      const std::uint32_t middle = tidy(all.first + all.size() / 2, all.size() / 8);
      on_step(step::steal);
      if (word_.compare_exchange_weak(seen, encode({all.first, middle}, epoch))) {
        return {middle, all.last};
      }
    }
    return {};
  }

  [[nodiscard]] bool has_work(epoch_t epoch, bool is_home) const noexcept {
    on_step(step::look_at_slot);
    const std::uint64_t seen = word_.load();
    return holds_span(seen) || (is_home && is_untouched(seen, epoch));
  }

  /// The loop that the seat's occupant has opened inside this one, or null. Written by the
  /// occupant.
  std::atomic<board*> child{nullptr};

 private:
  static constexpr std::uint64_t span_bit = std::uint64_t{1} << 63;

  static bool holds_span(std::uint64_t word) noexcept { return (word & span_bit) != 0; }
  static bool is_untouched(std::uint64_t word, epoch_t epoch) noexcept { return word < epoch; }

  static std::uint64_t encode(span units, epoch_t epoch) noexcept {
    return units.empty() ? epoch : span_bit | std::uint64_t{units.first} << 32 | units.last;
  }

  static span decode(std::uint64_t word) noexcept {
    return {static_cast<std::uint32_t>((word & ~span_bit) >> 32), static_cast<std::uint32_t>(word)};
  }

  /// Written by the occupant, and by thieves.
  std::atomic<std::uint64_t> word_{0};
};

static_assert(sizeof(slot) == platform::cache_line);

}  // namespace parlane::core
