// A text that threads add to without a lock, and that is whole however the process ends. README.md
// in this folder explains how.
#pragma once

#include <string_view>
#include <vector>

#include "core/diagnostics/output.hpp"
#include "core/platform/mutex.hpp"

namespace parlane::core {

/// Blanks that one thread may write over.
class block {
 public:
  block() noexcept = default;
  block(char* next, char* end) noexcept : next_(next), end_(end) {}

  /// Returns where it has put `text`, or null if there is no room.
  char* add(std::string_view text) noexcept;

 private:
  char* next_ = nullptr;
  char* end_ = nullptr;
};

class trace_file {
 public:
  /// The text will always end with `tail`.
  trace_file(const output& to, std::string_view tail) noexcept;

  /// It has no room if the file is full, or cannot grow.
  block take_block() noexcept;

  /// At exit. Warns if the file lacks something. Throws std::bad_alloc.
  void finish();

 private:
  char* grow();

  const output& to_;
  const std::string_view tail_;
  platform::mutex mutex_;
  /// A pipe cannot be, so its blocks are on the heap until the end.
  bool is_mapped_;
  bool is_closed_ = false;
  int error_ = 0;
  std::vector<char*> blocks_;
};

}  // namespace parlane::core
