#pragma once

#include <cerrno>

namespace parlane::platform {

/// Around calls of the system or of another runtime. A program may check errno after a loop.
class errno_keeper {
 public:
  errno_keeper() noexcept = default;
  errno_keeper(const errno_keeper&) = delete;
  errno_keeper& operator=(const errno_keeper&) = delete;
  ~errno_keeper() { errno = users_; }

 private:
  const int users_ = errno;
};

}  // namespace parlane::platform
