#include <parlane/adapters/openblas.hpp>
#include <vector>

int main() {
  parlane::openblas::lend_threads();

  const int n = 256;
  std::vector<double> a(n * n, 1.0), c(n * n);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n, 0,
              c.data(), n);
  return c == std::vector<double>(n * n, n) ? 0 : 1;
}
