// The code of docs/algorithms.md.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <parlane/parlane.hpp>
#include <vector>

namespace {

using parlane::index_t;

bool tiles() {
  const index_t rows = 300;
  const index_t columns = 200;
  std::vector<index_t> in(rows * columns);
  std::vector<index_t> out(in.size());
  for (index_t i = 0; i < rows * columns; ++i) in[i] = i;

  parlane::parallel_for_tiles({rows, columns}, {32, 32}, [&](const parlane::tile<2>& tile) {
    for (index_t i = tile.begin[0]; i < tile.end[0]; ++i) {
      for (index_t j = tile.begin[1]; j < tile.end[1]; ++j) out[j * rows + i] = in[i * columns + j];
    }
  });
  return out[1] == columns && out[rows] == 1 && out.back() == in.back();
}

bool scan() {
  std::vector<int> lengths{2, 0, 3, 1};
  std::vector<index_t> starts(lengths.size());
  parlane::parallel_exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);  // 0 2 2 5
  parlane::parallel_inclusive_scan(lengths.begin(), lengths.end(), lengths.begin(),
                                   [](int a, int b) { return std::max(a, b); });  // 2 2 3 3
  return starts == std::vector<index_t>{0, 2, 2, 5} && lengths == std::vector<int>{2, 2, 3, 3};
}

bool sort() {
  struct entry {
    int row;
    int column;
  };
  std::vector<entry> entries{{2, 0}, {1, 0}, {2, 1}, {1, 1}};
  parlane::parallel_sort(entries.begin(), entries.end(),
                         [](const entry& a, const entry& b) { return a.row < b.row; });
  return entries[1].row == 1 && entries[1].column == 1 && entries[2].column == 0;
}

bool accumulate() {
  const std::vector<std::uint8_t> pixels(100000, 42);

  using histogram = std::vector<index_t>;
  const histogram counts = parlane::parallel_accumulate(
      0, pixels.size(), parlane::light_grain, [] { return histogram(256); },
      [&](histogram& bins, index_t begin, index_t end) {
        for (index_t i = begin; i < end; ++i) ++bins[pixels[i]];
      },
      [](histogram& into, const histogram& from) {
        for (int bin = 0; bin < 256; ++bin) into[bin] += from[bin];
      });
  return counts[42] == 100000;
}

bool scratch() {
  const std::vector<std::vector<float>> rows(1000, {5, 1, 3});
  std::vector<float> medians(rows.size());

  parlane::per_lane<std::vector<float>> scratch;
  parlane::parallel_for(0, rows.size(), [&](index_t begin, index_t end) {
    std::vector<float>& row = scratch.local();
    for (index_t i = begin; i < end; ++i) {
      row = rows[i];
      std::sort(row.begin(), row.end());
      medians[i] = row[row.size() / 2];
    }
  });
  return medians == std::vector<float>(rows.size(), 3);
}

}  // namespace

int main() {
  if (tiles() && scan() && sort() && accumulate() && scratch()) return 0;
  std::puts("an example gave a wrong result");
  return 1;
}
