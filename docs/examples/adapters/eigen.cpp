#define EIGEN_USE_THREADS
#include <parlane/adapters/eigen.hpp>
#include <unsupported/Eigen/CXX11/Tensor>

int main() {
  parlane::eigen::thread_pool pool;
  Eigen::ThreadPoolDevice device(&pool, pool.NumThreads());

  Eigen::Tensor<float, 1> x(1000000);
  x.device(device) = x.constant(3).square();
  return x(0) == 9 && x(999999) == 9 ? 0 : 1;
}
