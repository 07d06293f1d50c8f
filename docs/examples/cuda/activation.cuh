#pragma once

#include <cmath>
#include <parlane/index.hpp>

struct activation {
  __host__ __device__ void operator()(parlane::index_t i) const { y[i] = of(x[i]); }
  __host__ __device__ static float of(float v) { return 1 / (1 + expf(-v)) + 0.1F * sinf(v); }

  const float* x;
  float* y;
};
