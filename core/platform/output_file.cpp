#include "core/platform/output_file.hpp"

#include "core/platform/compiler.hpp"

#if !PARLANE_WINDOWS
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace parlane::platform {

std::FILE* open_to_write(const char* path) noexcept {
  struct stat about {};
  if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
    return std::fopen(path, PARLANE_LINUX ? "abe" : "ab");
  }
  // Only one that can be read can be mapped.
  std::FILE* file = std::fopen(path, PARLANE_LINUX ? "a+be" : "a+b");
  if (file == nullptr) return file;
  const bool busy = flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!busy && ftruncate(fileno(file), 0) == 0) return file;
  const int error = busy ? EBUSY : errno;
  std::fclose(file);
  errno = error;
  return nullptr;
}

bool is_regular(std::FILE* file) noexcept {
  struct stat about {};
  return fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
}

char* map_file(std::FILE* file, std::size_t offset, std::size_t size) noexcept {
  void* const mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file),
                            static_cast<off_t>(offset));
  return mapped != MAP_FAILED ? static_cast<char*>(mapped) : nullptr;
}

bool close_written(std::FILE* file) noexcept {
  const bool written = std::fflush(file) == 0 && std::ferror(file) == 0;
  // A forked child would otherwise keep the lock.
  if (written) flock(fileno(file), LOCK_UN);
  return std::fclose(file) == 0 && written;
}

}  // namespace parlane::platform
#endif
