// The contract's arithmetic, written serially and apart from the library's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "loops.hpp"

namespace parlane_test {

/// The chunks of the fixed schedule.
std::vector<range> model_fixed(index_t begin, index_t end, index_t grain, index_t align, int count);

/// `length`-long pieces of [begin, end).
std::vector<range> model_leaves(index_t begin, index_t end, std::uint64_t length);

/// The grain of a reduction that was given none.
index_t model_default_grain(std::uint64_t items);

/// A reduction of a non-empty range. Pairing neighbours level by level builds the same tree as
/// splitting at the largest power of two, by a route that shares no mistake with it.
template <class T, class Fold, class Combine>
T model_reduce(index_t begin, index_t end, index_t grain, const T& identity, const Fold& fold,
               const Combine& combine) {
  std::vector<T> level;
  for (const range& leaf : model_leaves(begin, end, grain)) {
    level.push_back(fold(leaf.begin, leaf.end, identity));
  }
  for (std::size_t gap = 1; gap < level.size(); gap *= 2) {
    for (std::size_t i = 0; i + gap < level.size(); i += 2 * gap) {
      level[i] = combine(level[i], level[i + gap]);
    }
  }
  return level.front();
}

/// A fold and a combine that spell out the tree, as in "((0:2 2:4) 4:5)".
std::string print_leaf(index_t begin, index_t end, const std::string& identity);
std::string print_pair(const std::string& left, const std::string& right);
std::string model_tree(index_t begin, index_t end, index_t grain);

/// The same sequence on every platform, unlike the standard distributions.
class random_source {
 public:
  explicit random_source(std::uint64_t seed) : state_(seed) {}
  std::uint64_t next();
  /// From `low` to `high` inclusive.
  index_t between(index_t low, index_t high);
  /// From 1 to 2^bits - 1, with every magnitude equally likely.
  index_t magnitude(int bits);
  /// Of either sign and many magnitudes, so that the order of a sum shows in its bits.
  double ill_conditioned();

 private:
  std::uint64_t state_;
};

/// Runs `check` with seeds 1 to `cases`, at a count that the seed picks, until one fails.
void for_each_seed(int cases, function_ref<void(random_source&, int)> check);

/// A range of at most 2^bits items: near zero, at either end of index_t, or anywhere.
range random_range(random_source& random, int bits);

/// Options with a grain below 256, or with none.
parlane::options random_grain(random_source& random);

std::uint64_t bits_of(double value);

}  // namespace parlane_test
