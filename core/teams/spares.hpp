// Workers for the places of run_concurrent() that no loop thread takes.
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

}  // namespace parlane::core
