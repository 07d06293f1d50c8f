#include "core/state/environment.hpp"
#include "core/platform/thread.hpp"

#include <algorithm>
#include <cstdio>

namespace parlane::core {

void warn_of_bad_value(const char* name, std::string_view value, const char* expected) noexcept {
  char shown[81] = {};
  const std::size_t length = std::min(value.size(), sizeof shown - 1);
  std::transform(value.begin(), value.begin() + length, shown, [](char c) {
    return static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  });
  const platform::uncancellable printing;
  std::fprintf(stderr, "parlane: ignoring %s=\"%s%s\": expected %s\n", name, shown,
               length < value.size() ? "..." : "", expected);
}

}  // namespace parlane::core
