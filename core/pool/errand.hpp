#pragma once

namespace parlane::core {

/// Something for a borrowed thread to do, once. It is queued without allocation.
struct errand {
  void (*run)(errand& self) noexcept = nullptr;
  /// Belongs to whoever has queued the errand.
  errand* next = nullptr;
};

}  // namespace parlane::core
