// Measures one large grid in one stream against the same grid split over 32 streams.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <parlane/parlane.hpp>
#include <vector>

namespace {

using parlane::index_t;

constexpr index_t side = 2048;
constexpr index_t tile_side = 64;
constexpr int rounds = 15;

/// Adds 1 to every cell, with a band of rows for each stream, and returns the milliseconds taken.
double time_grid(std::vector<float>& cells, std::vector<parlane::stream>& streams) {
  const index_t rows = side / static_cast<index_t>(streams.size());
  float* band = cells.data();

  parlane::stream clock;
  const parlane::event start = clock.record();
  for (parlane::stream& each : streams) {
    each.launch({rows, side}, {tile_side, tile_side}, [band](const parlane::tile<2>& box) {
      for (index_t y = box.begin[0]; y < box.end[0]; ++y) {
        for (index_t x = box.begin[1]; x < box.end[1]; ++x) band[y * side + x] += 1;
      }
    });
    clock.wait(each.record());
    band += rows * side;
  }
  return std::chrono::duration<double, std::milli>(clock.record().elapsed_since(start)).count();
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main() {
  std::vector<float> cells(side * side);
  std::vector<parlane::stream> one(1);
  std::vector<parlane::stream> many(32);
  std::vector<double> in_one(rounds);
  std::vector<double> in_many(rounds);
  for (int round = 0; round < rounds; ++round) {
    in_one[round] = time_grid(cells, one);
    in_many[round] = time_grid(cells, many);
  }
  std::printf("1 stream:   %.2f ms\n32 streams: %.2f ms\n", median(in_one), median(in_many));
  return std::count(cells.begin(), cells.end(), 2.0F * rounds) == side * side ? 0 : 1;
}
