// For the programs here that cannot use GoogleTest, since they test what happens around main().
#pragma once

#include <cstdio>
#include <cstdlib>

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected %s\n", what);
  std::_Exit(1);
}
