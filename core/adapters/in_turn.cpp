#include <mutex>
#include <new>
#include <parlane/adapters/detail.hpp>

#include "core/platform/per_process.hpp"

namespace parlane {
inline namespace v1 {

void detail::run_in_turn(void (*run)(void* body), void* body) {
  static core::per_process<std::mutex> turns;
  std::mutex* mutex = turns.get();
  if (mutex == nullptr) throw std::bad_alloc();
  const std::lock_guard<std::mutex> lock(*mutex);
  run(body);
}

}  // namespace v1
}  // namespace parlane
