#include <parlane/tiles.hpp>
#include <stdexcept>
#include <string>

#include "core/platform/compiler.hpp"

namespace parlane::core {
namespace {

[[noreturn]] void refuse(const char* rule, const index_t* lengths, std::size_t dimensions) {
  std::string message = std::string("parlane: ") + rule + ", but is ";
  for (std::size_t d = 0; d < dimensions; ++d) {
    if (d != 0) message += " x ";
    message += std::to_string(lengths[d]);
  }
  throw std::invalid_argument(message);
}

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

index_t detail::count_tiles(std::size_t dimensions, const index_t* shape, const index_t* tile_size,
                            index_t* counts) {
  bool empty = false;
  for (std::size_t d = 0; d < dimensions; ++d) {
    if (shape[d] < 0) core::refuse("a grid's shape must not be negative", shape, dimensions);
    if (tile_size[d] < 1) core::refuse("a tile's size must be at least 1", tile_size, dimensions);
    empty = empty || shape[d] == 0;
  }
  if (empty) return 0;

  index_t items = 1;
  index_t tiles = 1;
  for (std::size_t d = 0; d < dimensions; ++d) {
    if (platform::product_exceeds(items, shape[d], INT64_MAX)) {
      core::refuse("a grid must hold at most 9223372036854775807 items", shape, dimensions);
    }
    items *= shape[d];
    counts[d] = (shape[d] - 1) / tile_size[d] + 1;
    tiles *= counts[d];
  }
  return tiles;
}

}  // namespace v1
}  // namespace parlane
