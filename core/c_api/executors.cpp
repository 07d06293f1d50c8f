#include <parlane/executor.hpp>
#include <stdexcept>
#include <string>

#include "core/c_api/status.hpp"

using namespace parlane;

struct parlane_executor_scope {
  scoped_executor guard;
};

namespace {

executor from_c(const parlane_executor* given) {
  if (given == nullptr) return {};
  if (given->size < sizeof(parlane_executor)) {
    throw std::invalid_argument(
        "parlane: an executor's size must be sizeof(parlane_executor), not " +
        std::to_string(given->size));
  }
  c_api::require(given->submit, "submit");
  return {given->threads, [host = *given](work_item item) {
            return host.submit(host.context, item.run, item.argument) == 0;
          }};
}

}  // namespace

int parlane_set_executor(const parlane_executor* executor, int use) noexcept {
  return c_api::guarded([&] { set_executor(from_c(executor), static_cast<executor_use>(use)); });
}

int parlane_begin_executor(const parlane_executor* executor, int use,
                           parlane_executor_scope** scope) noexcept {
  return c_api::guarded([&] {
    c_api::require(scope, "scope");
    *scope = nullptr;
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): guarded() catches it
    *scope = new parlane_executor_scope{
        scoped_executor(from_c(executor), static_cast<executor_use>(use))};
  });
}

void parlane_end_executor(parlane_executor_scope* scope) noexcept { delete scope; }

int parlane_set_interop_factory(parlane_factory_fn make, void* context) noexcept {
  return c_api::guarded([&] {
    if (make == nullptr) return set_interop_factory(nullptr);
    set_interop_factory([make, context](int threads) {
      parlane_executor made{sizeof(parlane_executor), threads, nullptr, nullptr};
      c_api::check_callback(make(context, threads, &made), "the factory");
      return from_c(&made);
    });
  });
}

int parlane_set_worker_start_hook(void (*hook)(void* context, int kind, int index),
                                  void* context) noexcept {
  return c_api::guarded([&] {
    if (hook == nullptr) return set_worker_start_hook(nullptr);
    set_worker_start_hook([hook, context](worker_kind kind, int index) {
      hook(context, static_cast<int>(kind), index);
    });
  });
}
