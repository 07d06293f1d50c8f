#include "plugin.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <parlane/parlane.hpp>

namespace {

using parlane::index_t;

long sum(long n, long (*item)(long, const void*), const void* context) {
  const auto fold = [&](index_t b, index_t, long) { return item(static_cast<long>(b), context); };
  return parlane::parallel_reduce(0, n, 1, 0L, fold, [](long a, long b) { return a + b; });
}

bool exercise() {
  // The hooks, the callables and their destructors are all code that dlclose() takes away.
  const parlane::context_registration registration =
      parlane::register_context([] { return 0; }, [](int) {}, [](int) {});
  const parlane::stop_source source;
  std::atomic<index_t> items{0};
  parlane::parallel_for(0, 1000, parlane::options().grain(1).stop(source.get_token()),
                        [&](index_t b, index_t e) { items += e - b; });
  auto task =
      parlane::launch([held = std::make_unique<int>(5)] { return std::make_unique<int>(*held); });
  return items == 1000 && task.wait_for(std::chrono::minutes(1)) && *task.get() == 5;
}

bool look_around() {
  index_t items = 0;
  parlane::parallel_for(0, 8, 1024, [&](index_t b, index_t e) { items += e - b; });
  return items == 8 && parlane::get_num_threads() >= 1 && parlane::get_num_interop_threads() >= 1 &&
         parlane::get_thread_num() == 0 && !parlane::in_parallel_region() &&
         parlane::get_parallel_info().find(parlane::backend_name()) != std::string::npos;
}

// dlopen() holds the loader's lock meanwhile, so the helper must not need that.
[[maybe_unused]] const bool has_run_at_load = [] {
  if (std::getenv("PLUGIN_RUNS_AT_LOAD") == nullptr) return false;
  const parlane::hook_registration hooks = parlane::on_thread_entry([] {}, [] {});
  parlane::run_concurrent(2, [](int) {});
  return true;
}();

}  // namespace

extern "C" void describe_plugin(plugin_api* api) {
  *api = {sum, exercise, look_around, parlane::set_num_threads, parlane::get_num_threads};
}
