// The program whose profile troubleshooting.md shows. Two of its loops have a mistake.
#include <cmath>
#include <parlane/parlane.hpp>
#include <vector>

int main() {
  using parlane::index_t;
  std::vector<double> x(2000, 1);
  const auto even = [&](index_t begin, index_t end) {
    for (index_t i = begin; i < end; ++i) x[i] = std::exp(std::sin(x[i]));
  };
  const auto triangle = [&](index_t begin, index_t end) {
    for (index_t i = begin; i < end; ++i) {
      for (index_t j = 0; j < i * i / 100000; ++j) x[i] = std::cos(x[i]);
    }
  };
  const auto fixed = parlane::options().schedule(parlane::schedule::fixed).name("rows");
  for (int step = 0; step < 200; ++step) {
    parlane::parallel_for(0, x.size(), even);
    parlane::parallel_for(0, x.size(), parlane::light_grain, even);
    parlane::parallel_for(0, x.size(), fixed, triangle);
  }
  return std::abs(x.back() - std::cos(x.back())) < 1e-3 ? 0 : 1;
}
