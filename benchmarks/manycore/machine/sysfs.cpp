// Opens the folder that MANYCORE_SYSTEM names in place of /sys/devices/system, so that a program
// reads of the simulated CPUs and caches.
#include <dirent.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "host.hpp"

namespace {

template <class Result, class... Rest>
Result redirect(const char* function, const char* path, Rest... rest) {
  constexpr char real[] = "/sys/devices/system/";
  constexpr std::size_t length = sizeof real - 1;
  const char* root = std::getenv("MANYCORE_SYSTEM");
  char moved[PATH_MAX];
  if (root && std::strncmp(path, real, length) == 0) {
    std::snprintf(moved, sizeof moved, "%s/%s", root, path + length);
    path = moved;
  }
  return manycore::host_function<Result(const char*, Rest...)>(function)(path, rest...);
}

}  // namespace

// Named through labels, because the C library's headers may rename or inline these.
int redirected_open(const char* path, int flags, int mode) asm("open");
int redirected_open64(const char* path, int flags, int mode) asm("open64");
FILE* redirected_fopen(const char* path, const char* mode) asm("fopen");
FILE* redirected_fopen64(const char* path, const char* mode) asm("fopen64");
DIR* redirected_opendir(const char* path) asm("opendir");

int redirected_open(const char* path, int flags, int mode) {
  return redirect<int>("open", path, flags, mode);
}

int redirected_open64(const char* path, int flags, int mode) {
  return redirect<int>("open64", path, flags, mode);
}

FILE* redirected_fopen(const char* path, const char* mode) {
  return redirect<FILE*>("fopen", path, mode);
}

FILE* redirected_fopen64(const char* path, const char* mode) {
  return redirect<FILE*>("fopen64", path, mode);
}

DIR* redirected_opendir(const char* path) { return redirect<DIR*>("opendir", path); }
