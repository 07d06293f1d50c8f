// A text that any thread adds to, and whose file is whole however the process ends. README.md in
// this folder explains how.
#pragma once

#include <string>
#include <string_view>

#include "core/diagnostics/output.hpp"
#include "core/platform/mutex.hpp"

namespace parlane::core {

class trace_file {
 public:
  /// The text will always end with `tail`.
  trace_file(output& to, std::string_view tail) noexcept : to_(to), tail_(tail) {}

  /// Adds `heading` and then `text`. The file starts again from all
  /// its headings if someone truncates it. Returns false if it is full, or cannot grow. Throws
  /// std::bad_alloc.
  bool add(std::string_view heading, std::string_view text);

  /// Writes `text` over a part of the first heading. Throws std::bad_alloc.
  void amend(std::size_t offset, std::string_view text);

  /// At exit. Warns if the file lacks something. Throws std::bad_alloc.
  void finish();

 private:
  int extend(std::string_view heading, std::string_view text);
  int write_over_tail(std::string_view first, std::string_view second);

  output& to_;
  const std::string_view tail_;
  /// Guards the file and the fields below.
  platform::mutex mutex_;
  /// The headings. For a shared file, which is written only at exit, it is the whole text.
  std::string kept_;
  /// What is being written. It is a field so that its memory is reused.
  std::string buffer_;
  /// The length of the text, without the tail.
  std::size_t length_ = 0;
  bool is_closed_ = false;
  int error_ = 0;
};

}  // namespace parlane::core
