#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include "core/platform/cpu.hpp"
#include "core/platform/target.hpp"

namespace parlane::core {

/// Recycles the memory of small tasks. One thread allocates a task and another frees it, and malloc
/// then follows a list through the other's cache, missing at each link. This is a bounded ring, so
/// a launcher knows its next blocks and can fetch them ahead. It needs no constructor.
class block_cache {
 public:
  static constexpr std::size_t block_size = 136;

  /// Throws std::bad_alloc.
  void* allocate() {
    // Stays behind those who free, so that the two sides do not share the ring's lines.
    const std::uint64_t ahead = taken_.load(std::memory_order_relaxed) + lookahead;
    if (cell_at(ahead).turn.load() == lap_of(ahead) + 1) {
      const auto* next = static_cast<char*>(cell_at(ahead).block.load(std::memory_order_relaxed));
      for (std::size_t at = 0; at < block_size; at += 64) platform::prefetch_for_write(next + at);
      if (void* block = take()) return block;
    }
    return ::operator new(block_size);
  }

  void free(void* block) noexcept {
    // AddressSanitizer must see each block die, to catch a later use.
    if (PARLANE_ADDRESS_SANITIZER || !give(block)) ::operator delete(block);
  }

 private:
  static constexpr std::uint64_t capacity = 2048;
  static constexpr std::uint64_t lookahead = 8;

  /// Whoever advances a counter past a position owns its cell until it passes the turn on.
  struct cell {
    /// The lap in which the cell is to be filled, plus one once it has been.
    std::atomic<std::uint64_t> turn{0};
    /// Relaxed: published by `turn`.
    std::atomic<void*> block{nullptr};
  };

  static std::uint64_t lap_of(std::uint64_t position) noexcept { return position / capacity * 2; }
  cell& cell_at(std::uint64_t position) noexcept { return cells_[position % capacity]; }

  /// Neither side waits or retries: the heap is always there to fall back on.
  void* take() noexcept {
    std::uint64_t position = taken_.load(std::memory_order_relaxed);
    cell& place = cell_at(position);
    const std::uint64_t lap = lap_of(position);
    if (place.turn.load() != lap + 1 || !taken_.compare_exchange_strong(position, position + 1)) {
      return nullptr;
    }
    void* block = place.block.load(std::memory_order_relaxed);
    place.turn.store(lap + 2, std::memory_order_release);  // Pairs with the load in give().
    return block;
  }

  bool give(void* block) noexcept {
    std::uint64_t position = given_.load(std::memory_order_relaxed);
    cell& place = cell_at(position);
    const std::uint64_t lap = lap_of(position);
    if (place.turn.load() != lap || !given_.compare_exchange_strong(position, position + 1)) {
      return false;
    }
    place.block.store(block, std::memory_order_relaxed);
    place.turn.store(lap + 1, std::memory_order_release);  // Pairs with the load in take().
    return true;
  }

  alignas(platform::cache_line) std::atomic<std::uint64_t> taken_{0};
  alignas(platform::cache_line) std::atomic<std::uint64_t> given_{0};
  alignas(platform::cache_line) cell cells_[capacity];
};

}  // namespace parlane::core
