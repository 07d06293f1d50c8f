#pragma once

#include <cstddef>
#include <cstdint>

#include "core/platform/target.hpp"

namespace parlane::platform {

/// Two x86 lines, because they are prefetched in pairs; one line on Apple's and IBM's CPUs.
inline constexpr std::size_t cache_line = 128;

/// Tells the CPU that this is a spin loop.
inline void relax() noexcept {
#if PARLANE_X86_64
  __builtin_ia32_pause();
#elif PARLANE_AARCH64
  asm volatile("isb" ::: "memory");
#endif
}

inline void prefetch(const void* address) noexcept { __builtin_prefetch(address); }

/// Starts to take a line from other cores, so that several such transfers overlap.
inline void prefetch_for_write(const void* address) noexcept {
#if PARLANE_X86_64 && !defined(__PRFCHW__)
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// The number of bits needed to write `value`, which is not 0.
constexpr int bit_width(std::uint64_t value) noexcept { return 64 - __builtin_clzll(value); }

/// The position of the lowest bit of `value`, which is not 0.
constexpr int lowest_bit(std::uint64_t value) noexcept { return __builtin_ctzll(value); }

constexpr int bit_count(std::uint64_t value) noexcept { return __builtin_popcountll(value); }

}  // namespace parlane::platform
