#pragma once

#include <cstddef>
#include <string_view>

namespace parlane::platform {

/// A file that parlane writes without a buffer, and that programs started from this one do not
/// inherit. It stays open until close(), since workers may run after static destructors.
///
/// A function that returns an int gives 0 or an errno value. Call them all under a `quiet_io`, and
/// on one thread at a time.
class output_file {
 public:
  /// A regular file becomes parlane's own: it is locked and emptied. That fails with EBUSY while
  /// another process, or another output_file, owns it.
  ///
  /// Anything else is shared, and keeps its contents: a pipe, a device, or a file that this process
  /// has open for writing already, such as a job's log. Windows gives EBUSY for the last.
  int open(const char* path) noexcept;
  int close() noexcept;

  [[nodiscard]] bool is_own() const noexcept { return is_own_; }

  /// Writes after all that the program has written to the file, and before what it writes later.
  int append(std::string_view text) noexcept;

  // These are only for a file of parlane's own.
  int write_at(std::size_t offset, std::string_view text) noexcept;
  /// Returns a null character, as a hole has, if there is no byte to read.
  char byte_at(std::size_t offset) noexcept;
  int resize(std::size_t size) noexcept;

 private:
  int descriptor_ = -1;
  bool is_own_ = false;
};

}  // namespace parlane::platform
