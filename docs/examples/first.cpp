#include <parlane/parlane.hpp>
#include <vector>

int main() {
  std::vector<double> x(1'000'000);
  parlane::parallel_for(0, x.size(), [&](auto begin, auto end) {
    for (auto i = begin; i < end; ++i) x[std::size_t(i)] = 0.5 * double(i);
  });
  return parlane::launch([&] { return x.back(); }).get() == 499'999.5 ? 0 : 1;
}
