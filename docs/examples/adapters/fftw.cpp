#include <parlane/adapters/fftw.hpp>
#include <vector>

int main() {
  if (!parlane::fftw::lend_threads<double>()) return 1;

  const int n = 256;
  std::vector<double> x(n * n, 1.0);
  fftw_plan plan = fftw_plan_r2r_2d(n, n, x.data(), x.data(), FFTW_DHT, FFTW_DHT, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return x[0] == n * n && x[1] == 0 ? 0 : 1;
}
