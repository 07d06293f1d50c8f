// The Windows API, from Windows 8 on, and without the macros that break standard headers.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
// A host may build for an older one.
#undef NTDDI_VERSION
#undef WINVER
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0602
#include <windows.h>

#include <algorithm>

#include "core/platform/nanos.hpp"

namespace parlane::platform {

/// A function of a loaded DLL that not every Windows has, or no import library. Null if it is not
/// there.
template <class Function>
Function system_function(const char* library, const char* name) noexcept {
  const FARPROC found = GetProcAddress(GetModuleHandleA(library), name);
  return reinterpret_cast<Function>(reinterpret_cast<void (*)()>(found));
}

/// Rounded up, since a wait of 0 would be a spin.
inline DWORD to_milliseconds(nanos time) noexcept {
  if (time == forever) return INFINITE;
  return static_cast<DWORD>(std::clamp<nanos>((time - 1) / millisecond + 1, 0, INFINITE - 1));
}

/// Confines the calling thread to the processor group of the CPU at `position`, counted round from
/// the start of the process's own group. Before Windows 11, a thread otherwise stays in that one.
void join_processor_group(int position) noexcept;

}  // namespace parlane::platform
