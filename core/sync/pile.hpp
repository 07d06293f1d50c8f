#pragma once

#include <cstdint>

#include "core/sync/list.hpp"

namespace parlane::core {

/// What an item needs in order to be in a pile.
template <class T>
struct piled : links<T> {
  /// The bundles of older items that go with it.
  list<T> below;
  /// Of the bundle that it heads.
  std::uint32_t size = 1;
};

/// A stack from whose bottom about half can be taken in one step. Items that are pushed in a row
/// form bundles of 1, 2, 4 and so on, as the bits of their number do. A pop ends the row, so the
/// tasks of a recursion, which differ much in size, stay apart. It needs its owner's lock.
template <class T>
class pile {
 public:
  [[nodiscard]] bool empty() const noexcept { return bundles_.empty(); }

  /// An item, or a bundle from another pile.
  void push(T& item) noexcept {
    for (std::uint32_t bits = row_++; bits % 2 != 0 && !empty(); bits /= 2) {
      T& newest = *bundles_.newest();
      bundles_.remove(newest);
      item.below.push_oldest(newest);
      item.size += newest.size;
    }
    bundles_.push(item);
  }

  /// The newest item, of a pile that has some.
  T& pop() noexcept {
    row_ = 0;
    T& item = *bundles_.newest();
    bundles_.remove(item);
    if (!item.below.empty()) bundles_.splice(item.below);
    return item;
  }

  /// The oldest items, of a pile that has some. It leaves some if there are two.
  T& take_bundle() noexcept {
    T& oldest = *bundles_.oldest();
    if (&oldest != bundles_.newest() || oldest.below.empty()) return *bundles_.pop();
    T& half = *oldest.below.pop();
    oldest.size -= half.size;
    return half;
  }

 private:
  list<T> bundles_;
  std::uint32_t row_ = 0;
};

}  // namespace parlane::core
