// Asks the OpenMP runtimes that happen to be loaded which CPUs they took from the main thread.
#include "core/platform/target.hpp"

#if PARLANE_CPU_MASKS
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "core/platform/cpu_mask.hpp"
#include "core/platform/process.hpp"

namespace parlane::platform {
namespace {

/// By the start of the name, since Python's wheels add a hash to that of their own copy.
bool is_openmp_runtime(std::string_view path) noexcept {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.rfind("libgomp", 0) == 0 || name.rfind("libomp", 0) == 0 ||
         name.rfind("libiomp", 0) == 0;
}

std::vector<std::string> loaded_runtimes() noexcept {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* object, std::size_t /*size*/, void* all) {
    try {
      if (object->dlpi_name != nullptr && is_openmp_runtime(object->dlpi_name)) {
        static_cast<std::vector<std::string>*>(all)->emplace_back(object->dlpi_name);
      }
      return 0;
    } catch (const std::bad_alloc&) {
      return 1;
    }
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

template <class Function>
Function* find(void* library, const char* name) noexcept {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void add_places(void* runtime, const cpu_mask& bound, cpu_mask& all) noexcept {
  const auto places = find<int()>(runtime, "omp_get_num_places");
  const auto size_of = find<int(int)>(runtime, "omp_get_place_num_procs");
  const auto cpus_of = find<void(int, int*)>(runtime, "omp_get_place_proc_ids");
  if (places == nullptr || size_of == nullptr || cpus_of == nullptr) return;
  // LLVM's has bound nobody before it starts, and a question would start it.
  const auto known_threads = find<int(void*)>(runtime, "__kmpc_global_num_threads");
  if (known_threads != nullptr && known_threads(nullptr) == 0) return;

  const auto add_place = [&](int place, cpu_mask& to) {
    const std::vector<int>::size_type size = std::max(size_of(place), 0);
    std::vector<int> cpus(size);
    cpus_of(place, cpus.data());
    for (const int cpu : cpus) to.add(cpu);
  };
  try {
    const int count = places();
    cpu_mask first;
    if (count > 0) add_place(0, first);
    for (int place = 1; first == bound && place < count; ++place) add_place(place, all);
  } catch (const std::bad_alloc&) {
    // Fewer CPUs cost only speed.
  }
}

}  // namespace

bool openmp_may_bind() noexcept {
  const auto names = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  return std::any_of(names.begin(), names.end(),
                     [](const char* name) { return std::getenv(name) != nullptr; });
}

cpu_mask with_openmp_places(const cpu_mask& bound) noexcept {
  const cpu_mask own = cpu_mask::of(0);
  cpu_mask all = bound;
  for (const std::string& path : loaded_runtimes()) {
    if (void* const runtime = open_loaded(path.c_str(), 0)) {
      add_places(runtime, bound, all);
      dlclose(runtime);
    }
  }
  // The host must not see the error of a failed look-up, and LLVM's runtime binds whoever asks.
  dlerror();
  own.adopt();
  return all;
}

}  // namespace parlane::platform
#endif
