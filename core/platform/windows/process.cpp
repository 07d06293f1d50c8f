#include "core/platform/process.hpp"

#include "core/platform/compiler.hpp"

#if PARLANE_WINDOWS
#include "core/platform/windows/api.hpp"

#include <share.h>
#ifdef _UCRT
#include <corecrt_startup.h>
#endif

#include <cerrno>
#include <cstdlib>

namespace parlane::platform {
namespace {

/// Threads outlive FreeLibrary(), so the module that holds this code must stay mapped, also when it
/// is a plugin that linked parlane statically.
PARLANE_AT_LOAD(stay_loaded) {
  HMODULE module = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const char*>(&forks_survived), &module);
}

}  // namespace

bool is_called_from_library_of(void* /*code*/) noexcept { return true; }

long process_id() noexcept { return static_cast<long>(GetCurrentProcessId()); }

void set_variable(const char* name, const char* value) noexcept { _putenv_s(name, value); }

std::FILE* open_to_read(const char* path) noexcept { return _fsopen(path, "rbN", _SH_DENYNO); }

std::FILE* open_to_write(const char* path) noexcept {
  std::FILE* const file = _fsopen(path, "wbN", _SH_DENYWR);
  if (file == nullptr && _doserrno == ERROR_SHARING_VIOLATION) errno = EBUSY;
  return file;
}

bool close_written(std::FILE* file) noexcept {
  const bool written = std::ferror(file) == 0;
  return std::fclose(file) == 0 && written;
}

// A DLL's own atexit() waits for its unloading, which comes after the program's destructors.
void on_exit(void (*handler)()) noexcept {
#ifdef _UCRT
  _crt_atexit(handler);
#else
  system_function<int (*)(void (*)())>("msvcrt.dll", "atexit")(handler);
#endif
}

// The process ends with its main thread, and cannot fork.
void on_main_thread_end(void (* /*handler*/)()) noexcept {}
void on_fork_child(void (* /*handler*/)()) noexcept {}
void around_fork(void (* /*before*/)(), void (* /*after*/)()) noexcept {}
void exit_if_forked_since(std::uint32_t /*born*/) noexcept {}

}  // namespace parlane::platform
#endif
