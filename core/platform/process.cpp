#include "core/platform/process.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/platform/target.hpp"
#include "core/platform/thread.hpp"

#if PARLANE_WINDOWS
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#endif

namespace parlane::platform {
namespace {

/// Threads outlive dlclose(), so the object that holds this code must stay mapped, also when it is
/// a plugin that linked parlane statically.
void stay_loaded() noexcept {
#if PARLANE_WINDOWS
  HMODULE module = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const char*>(&forks_survived), &module);
#else
  Dl_info self;
  if (dladdr(&forks_survived, &self) == 0 || self.dli_fname == nullptr) return;
  // Looked up by name, because linking to dlopen makes fully static programs warn.
  using open_fn = void* (*)(const char*, int);
  const auto open = reinterpret_cast<open_fn>(dlsym(RTLD_DEFAULT, "dlopen"));
  // This fails for the main program, which needs no help; the host must not see that error.
  if (open == nullptr || open(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) {
    dlerror();
  }
#endif
}

// At load and not at first use: the host's own OpenMP regions also make a child's runtime unusable.
__attribute__((constructor(101))) void prepare_process() noexcept {
  stay_loaded();
  on_fork_child([] {
    forks_survived.fetch_add(1);
    restore_signals_after_fork();
  });
}

}  // namespace

long process_id() noexcept { return getpid(); }

std::FILE* open_file(const char* path, file_use use) noexcept {
  if (use == file_use::read) return std::fopen(path, PARLANE_LINUX ? "rbe" : "rb");
  return std::fopen(path, PARLANE_LINUX ? "wbe" : "wb");
}

void on_exit(void (*handler)()) noexcept {
#if PARLANE_WINDOWS
  // A DLL's own atexit() waits for its unloading, which comes after the program's destructors.
  using register_fn = int (*)(void (*)());
#ifdef _UCRT
  const FARPROC found = GetProcAddress(GetModuleHandleA("ucrtbase.dll"), "_crt_atexit");
#else
  const FARPROC found = GetProcAddress(GetModuleHandleA("msvcrt.dll"), "atexit");
#endif
  const auto programs = reinterpret_cast<register_fn>(reinterpret_cast<void (*)()>(found));
  if (programs != nullptr && programs(handler) == 0) return;
#endif
  std::atexit(handler);
}

void on_fork_child([[maybe_unused]] void (*handler)()) noexcept {
#if !PARLANE_WINDOWS
  pthread_atfork(nullptr, nullptr, handler);
#endif
}

void exit_if_forked_since(std::uint32_t born) noexcept {
  if (generation() == born) return;
  // Without destructors, which may wait for locks or threads of the runtime that owned this thread.
  std::fflush(nullptr);
  std::_Exit(0);
}

}  // namespace parlane::platform
