#include "model.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "fibers.hpp"

namespace manycore {

void power_on() {
  if (cores != 0) return;
  const char* count = std::getenv("MANYCORE_CORES");
  const char* shape = std::getenv("MANYCORE_SHAPE");
  cores = count ? std::atoi(count) : 64;
  if (cores < 1 || cores > most_cores) die("MANYCORE_CORES must be 1 to 256");
  if (shape && std::strcmp(shape, "chiplets") == 0) latency = chiplets;
  adopt_main_thread();
}

void die(const char* why) {
  std::fprintf(stderr, "%s\n", why);
  _exit(70);
}

}  // namespace manycore
