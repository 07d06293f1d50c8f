// Workers for work that must have a thread now, whatever the others are doing.
#pragma once

#include "core/threads/work_item.hpp"

namespace parlane::core {

/// One caller's claim on spare workers. It must last until its items have done their work.
class spare_claim {
 public:
  spare_claim() = default;
  spare_claim(const spare_claim&) = delete;
  spare_claim& operator=(const spare_claim&) = delete;
  ~spare_claim();

  /// Has one more spare run `item` now. Throws std::system_error or std::bad_alloc if none can.
  void send(work_item& item);

 private:
  struct spares* from_ = nullptr;
  int count_ = 0;
};

/// Has a spare run `item` now. Returns false if none can.
bool send_to_spare(work_item& item) noexcept;

}  // namespace parlane::core
