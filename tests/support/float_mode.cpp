#include "float_mode.hpp"

#include <cfloat>

#include "model.hpp"

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace parlane_test {
namespace {

#if defined(__SSE2__)
constexpr std::uint64_t flush_bits = 0x8040;  // FTZ and DAZ
std::uint64_t control() { return _mm_getcsr(); }
void set_control(std::uint64_t value) { _mm_setcsr(static_cast<unsigned>(value)); }
#elif defined(__aarch64__)
constexpr std::uint64_t flush_bits = 1U << 24;
std::uint64_t control() {
  std::uint64_t value = 0;
  asm volatile("mrs %0, fpcr" : "=r"(value));
  return value;
}
void set_control(std::uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value)); }
#else
constexpr std::uint64_t flush_bits = 0;
std::uint64_t control() { return 0; }
void set_control(std::uint64_t) {}
#endif

void set_mode(int rounding, bool flush_to_zero) {
  std::fesetround(rounding);
  set_control(flush_to_zero ? control() | flush_bits : control() & ~flush_bits);
}

}  // namespace

float_mode::float_mode(int rounding, bool flush_to_zero)
    : rounding_(std::fegetround()), flush_to_zero_((control() & flush_bits) != 0) {
  set_mode(rounding, flush_to_zero);
}

float_mode::~float_mode() { set_mode(rounding_, flush_to_zero_); }

std::uint64_t float_fingerprint() {
  const volatile double ten = 10;
  const volatile double smallest_normal = DBL_MIN;
  // On x86 a long double goes through the x87 unit, which has a rounding mode of its own.
  const volatile long double wide_ten = 10;
  const volatile double wide_tenth = static_cast<double>(1 / wide_ten);
  std::uint64_t hash = 0;
  for (const double value : {1 / ten, -1 / ten, 3 / ten, smallest_normal / 4, +wide_tenth}) {
    hash = hash * 1000003 + bits_of(value);
  }
  return hash;
}

}  // namespace parlane_test
