// The idioms of docs/migrating.md.
#include <functional>
#include <numeric>
#include <parlane/parlane.hpp>
#include <vector>

using parlane::index_t;

double scale_and_sum(double* x, index_t n, double factor) {
  parlane::parallel_for(0, n, [&](index_t begin, index_t end) {
    for (index_t i = begin; i < end; ++i) x[i] *= factor;
  });
  const auto add_range = [&](index_t begin, index_t end, double sum) {
    for (index_t i = begin; i < end; ++i) sum += x[i];
    return sum;
  };
  return parlane::parallel_reduce(0, n, 0.0, add_range, std::plus<>());
}

std::vector<index_t> nonzero(const double* x, index_t n) {
  const parlane::scoped_threads hold(parlane::get_num_threads());
  const auto fixed = parlane::options().schedule(parlane::schedule::fixed).grain(1024);
  std::vector<index_t> offsets(parlane::chunk_count(0, n, fixed) + 1);
  parlane::parallel_for(0, n, fixed, [&](index_t begin, index_t end) {
    index_t found = 0;
    for (index_t i = begin; i < end; ++i) found += x[i] != 0;
    offsets[parlane::get_thread_num() + 1] = found;
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  std::vector<index_t> indices(offsets.back());
  parlane::parallel_for(0, n, fixed, [&](index_t begin, index_t end) {
    index_t next = offsets[parlane::get_thread_num()];
    for (index_t i = begin; i < end; ++i) {
      if (x[i] != 0) indices[next++] = i;
    }
  });
  return indices;
}

int main() {
  parlane::set_num_threads(4);
  std::vector<double> x(10000);
  const std::vector<index_t> places{3, 2600, 2601, 9999};
  for (const index_t place : places) x[place] = 1;
  return scale_and_sum(x.data(), 10000, 2) == 8 && nonzero(x.data(), 10000) == places ? 0 : 1;
}
