#include "model.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace parlane_test {
namespace {

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

index_t offset(index_t begin, std::uint64_t items) {
  return static_cast<index_t>(static_cast<std::uint64_t>(begin) + items);
}

}  // namespace

std::vector<range> model_leaves(index_t begin, index_t end, std::uint64_t length) {
  std::vector<range> leaves;
  while (begin < end) {
    leaves.push_back({begin, offset(begin, std::min(length, distance(begin, end)))});
    begin = leaves.back().end;
  }
  return leaves;
}

std::vector<range> model_fixed(index_t begin, index_t end, index_t grain, index_t align,
                               int count) {
  if (begin >= end) return {};
  const std::uint64_t n = distance(begin, end);
  const std::uint64_t k = std::min<std::uint64_t>(count, divide_up(n, std::max<index_t>(grain, 1)));
  const std::uint64_t blocks = divide_up(divide_up(n, k), align);
  return model_leaves(begin, end, blocks > n / align ? n : blocks * align);
}

index_t model_default_grain(std::uint64_t items) {
  index_t grain = 1;
  for (; items >= 4; items /= 4) grain *= 2;
  return grain;
}

std::string print_leaf(index_t begin, index_t end, const std::string& identity) {
  return identity + std::to_string(begin) + ":" + std::to_string(end);
}

std::string print_pair(const std::string& left, const std::string& right) {
  return "(" + left + " " + right + ")";
}

std::string model_tree(index_t begin, index_t end, index_t grain) {
  return model_reduce(begin, end, grain, std::string(), print_leaf, print_pair);
}

std::uint64_t random_source::next() {
  // SplitMix64.
  std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15U;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
  return mixed ^ (mixed >> 31);
}

index_t random_source::between(index_t low, index_t high) {
  return offset(low, next() % (distance(low, high) + 1));
}

index_t random_source::magnitude(int bits) {
  const index_t least = index_t{1} << between(0, bits - 1);
  return least + between(0, least - 1);
}

double random_source::ill_conditioned() {
  const auto mantissa = static_cast<double>(between(-(index_t{1} << 52), index_t{1} << 52));
  return std::ldexp(mantissa, static_cast<int>(between(-72, -32)));
}

void for_each_seed(int cases, function_ref<void(random_source&, int)> check) {
  constexpr int counts[] = {1, 2, 3, 4, 8};
  for (int seed = 1; seed <= cases && !testing::Test::HasFailure(); ++seed) {
    const int count = counts[seed % 5];
    SCOPED_TRACE("seed " + std::to_string(seed) + ", count " + std::to_string(count));
    random_source random(seed);
    parlane::set_num_threads(count);
    check(random, count);
  }
}

range random_range(random_source& random, int bits) {
  const index_t n = random.magnitude(bits);
  const index_t starts[] = {0, -n / 2, INT64_MIN, INT64_MAX - n,
                            random.between(INT64_MIN, INT64_MAX - n)};
  const index_t begin = starts[random.between(0, 4)];
  return {begin, begin + n};
}

parlane::options random_grain(random_source& random) {
  return random.between(0, 2) == 0 ? parlane::options()
                                   : parlane::options().grain(random.magnitude(8));
}

std::uint64_t bits_of(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

}  // namespace parlane_test
