#pragma once

#include "core/pool/errand.hpp"

namespace parlane::core {

/// First in, first out, under its owner's lock.
class errand_list {
 public:
  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }
  [[nodiscard]] errand& front() const noexcept { return *first_; }

  void push(errand& item) noexcept {
    item.next = nullptr;
    (empty() ? first_ : last_->next) = &item;
    last_ = &item;
  }

  errand& pop() noexcept {
    errand& item = *first_;
    first_ = item.next;
    return item;
  }

 private:
  errand* first_ = nullptr;
  errand* last_ = nullptr;
};

}  // namespace parlane::core
