#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>

#include "core/platform/cpu.hpp"

namespace parlane::core {

/// Memory that a board keeps for the partials of reductions, so that a warm one allocates nothing.
/// It is an array of cells, whose first `header` bytes users find zero and must leave zero.
class scratch {
 public:
  static constexpr std::size_t header = 2;

  /// Throws std::bad_alloc.
  unsigned char* cells(std::size_t count, std::size_t stride, std::size_t align) {
    align = std::max(align, platform::cache_line);
    const std::size_t needed = count * stride + align;
    if (needed > size_) {
      memory_.reset(new unsigned char[needed]);
      size_ = needed;
      zeroed_ = 0;
    }
    void* first = memory_.get();
    std::size_t room = size_;
    auto* base = static_cast<unsigned char*>(std::align(align, count * stride, first, room));
    if (stride != stride_ || base != base_) zeroed_ = 0;
    stride_ = stride;
    base_ = base;
    for (; zeroed_ < count; ++zeroed_) std::memset(base + zeroed_ * stride, 0, header);
    return base;
  }

 private:
  std::unique_ptr<unsigned char[]> memory_;
  std::size_t size_ = 0;
  unsigned char* base_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t zeroed_ = 0;
};

}  // namespace parlane::core
