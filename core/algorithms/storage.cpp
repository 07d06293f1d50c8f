// The uninitialised arrays that sorts and other algorithms work in.
#include <new>
#include <parlane/detail/storage.hpp>

#include "core/platform/compiler.hpp"

namespace parlane {
inline namespace v1 {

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
