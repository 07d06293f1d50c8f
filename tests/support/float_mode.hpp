#pragma once

#include <cfenv>
#include <cstdint>

namespace parlane_test {

/// Gives this thread a rounding mode and, where the CPU has it, flush-to-zero, for a scope.
class float_mode {
 public:
  float_mode(int rounding, bool flush_to_zero);
  float_mode(const float_mode&) = delete;
  float_mode& operator=(const float_mode&) = delete;
  ~float_mode();

 private:
  int rounding_;
  bool flush_to_zero_;
};

/// A hash of real arithmetic, which differs for each rounding mode and for flush-to-zero.
std::uint64_t float_fingerprint();

}  // namespace parlane_test
