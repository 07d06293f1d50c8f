#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "core/platform/target.hpp"

namespace parlane::core {

/// Keeps a few blocks of `Size` bytes for one thread, whose recursion frees and allocates in turn.
/// They come from plain operator new, so any thread may end one that way too.
template <std::size_t Size>
class free_list {
 public:
  static constexpr std::size_t block_size = Size;

  free_list() = default;
  free_list(const free_list&) = delete;
  free_list& operator=(const free_list&) = delete;
  ~free_list() {
    while (size_ != 0) ::operator delete(allocate(this));
  }

  /// `from` may be null. Throws std::bad_alloc.
  static void* allocate(free_list* from) {
    if (from == nullptr || from->size_ == 0) return ::operator new(Size);
    --from->size_;
    return std::exchange(from->newest_, from->newest_->older);
  }

  static void free(free_list* to, void* memory) noexcept {
    // AddressSanitizer must see each block die, to catch a later use.
    if (PARLANE_ADDRESS_SANITIZER || to == nullptr || to->size_ == most) {
      return ::operator delete(memory);
    }
    ++to->size_;
    to->newest_ = ::new (memory) block{to->newest_};
  }

 private:
  static constexpr int most = 32;

  struct block {
    block* older;
  };

  block* newest_ = nullptr;
  int size_ = 0;
};

}  // namespace parlane::core
