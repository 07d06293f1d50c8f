#pragma once

#include "core/sync/list.hpp"

namespace parlane::core {

/// Something for a thread to do, once. Its links belong to whoever has queued it.
class work_item : public links<work_item> {
 public:
  virtual void run() noexcept = 0;
  /// In place of run(), from a source that ends before it has found a thread.
  virtual void cancel() noexcept {}

 protected:
  ~work_item() = default;
};

}  // namespace parlane::core
