// A host's executor as a source of threads.
#pragma once

#include <cstdint>
#include <parlane/executor.hpp>

#include "core/sync/ref.hpp"
#include "core/threads/thread_source.hpp"

namespace parlane {
namespace core {
struct backlog;
}

inline namespace v1 {

struct detail::executor_state final : core::callback<submit_fn>, core::thread_source {
  /// Throws std::bad_alloc in prepare(), and not here, where the callable would end twice.
  executor_state(submit_fn submit, owned_callable callable) noexcept;
  void prepare(int size);
  ~executor_state();

  /// For an item that the host may drop, or run inside the call. It is cancelled if this ends
  /// first.
  bool send(core::work_item& item, request wanted) noexcept override;

  [[nodiscard]] bool follows_runtime() const noexcept override { return false; }

  /// For an item that must run, and never inside the call. Returns whether the host took it.
  bool send_task(core::work_item& item) noexcept;

  int threads = 0;
  /// Its threads exist only in the process that made it.
  const std::uint32_t born = platform::generation();

 private:
  [[nodiscard]] bool submit(parlane::work_item item) const noexcept;

  core::ref<core::backlog> backlog_;
};

}  // namespace v1

namespace core {
using detail::executor_state;
}
}  // namespace parlane
