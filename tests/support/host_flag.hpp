#pragma once

#include <parlane/context.hpp>

namespace parlane_test {

/// Stands for a host's thread-local state, such as a no-grad flag.
inline int& host_flag() {
  thread_local int value = 0;
  return value;
}

/// Makes host_flag() follow loops and tasks.
inline parlane::context_registration register_host_flag() {
  const auto set = [](int value) { host_flag() = value; };
  return parlane::register_context([] { return host_flag(); }, set, set);
}

/// Sets host_flag() for a scope.
class flag_scope {
 public:
  explicit flag_scope(int value) : previous_(std::exchange(host_flag(), value)) {}
  flag_scope(const flag_scope&) = delete;
  flag_scope& operator=(const flag_scope&) = delete;
  ~flag_scope() { host_flag() = previous_; }

 private:
  int previous_;
};

}  // namespace parlane_test
