#include <new>
#include <parlane/detail/storage.hpp>
#include <parlane/settings.hpp>

#include "core/platform/compiler.hpp"

namespace parlane::core {
namespace {

/// The grain of a sort that was given none.
constexpr index_t default_sort_grain = 256;
/// Each halving adds a pass, so blocks are halved for the sake of balance only while this long.
constexpr index_t balanced_block = 4096;
constexpr index_t blocks_per_lane = 4;
/// A stop is noticed between blocks.
constexpr index_t longest_block = 65536;

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

namespace detail {
/// For programs that were compiled against the merge sort, which has its steps inline.
PARLANE_API index_t sort_block_length(index_t items, index_t grain) noexcept;
}  // namespace detail

index_t detail::sort_block_length(index_t items, index_t grain) noexcept {
  if (grain == no_grain) grain = core::default_sort_grain;
  if (items <= grain) return items;
  const index_t lanes = get_num_threads();
  index_t length = items;
  for (index_t blocks = 1; length > grain; blocks *= 2) {
    const bool unbalanced =
        lanes > 1 && blocks < core::blocks_per_lane * lanes && length > core::balanced_block;
    if (blocks >= lanes && !unbalanced && length <= core::longest_block) break;
    length -= length / 2;
  }
  return length;
}

void* detail::allocate_array(index_t items, std::size_t size, std::size_t align) {
  const auto count = static_cast<std::uint64_t>(items);
  if (platform::product_exceeds(count, size, PTRDIFF_MAX)) throw std::bad_alloc();
  const auto needed = static_cast<std::size_t>(count * size);
  if (align <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) return ::operator new(needed);
  return ::operator new(needed, std::align_val_t(align));
}

void detail::free_array(void* memory, std::size_t align) noexcept {
  if (align <= __STDCPP_DEFAULT_NEW_ALIGNMENT__) return ::operator delete(memory);
  ::operator delete(memory, std::align_val_t(align));
}

}  // namespace v1
}  // namespace parlane
