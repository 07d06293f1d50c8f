#include "core/platform/output_file.hpp"

#include "core/platform/compiler.hpp"

#if PARLANE_WINDOWS
#include "core/platform/windows/api.hpp"

#include <io.h>
#include <share.h>

#include <cerrno>

namespace parlane::platform {
namespace {

HANDLE handle_of(std::FILE* file) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is a handle.
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));
}

}  // namespace

std::FILE* open_to_write(const char* path) noexcept {
  std::FILE* const file = _fsopen(path, "w+bN", _SH_DENYWR);
  if (file == nullptr && _doserrno == ERROR_SHARING_VIOLATION) errno = EBUSY;
  return file;
}

bool is_regular(std::FILE* file) noexcept { return GetFileType(handle_of(file)) == FILE_TYPE_DISK; }

char* map_file(std::FILE* file, std::size_t offset, std::size_t size) noexcept {
  HANDLE whole = CreateFileMappingA(handle_of(file), nullptr, PAGE_READWRITE, 0, 0, nullptr);
  if (whole == nullptr) return nullptr;
  void* const mapped = MapViewOfFile(whole, FILE_MAP_WRITE, 0, static_cast<DWORD>(offset), size);
  CloseHandle(whole);
  return static_cast<char*>(mapped);
}

bool close_written(std::FILE* file) noexcept {
  const bool written = std::ferror(file) == 0;
  return std::fclose(file) == 0 && written;
}

}  // namespace parlane::platform
#endif
