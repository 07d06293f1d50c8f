#pragma once

#include <string>
#include <string_view>

#include "core/platform/output_file.hpp"

namespace parlane::core {

/// A file that a variable names.
struct output {
  /// `%p` becomes the process id. If parlane has that file for something else, in any process, it
  /// takes a numbered one. Null, after a warning, if it cannot be opened. Throws std::bad_alloc.
  static output* open(const char* variable, const char* content, std::string_view path);

  /// Warns if `write_error` is not 0, or if closing fails. Throws std::bad_alloc.
  void close(int write_error);

  const char* variable;
  /// What it is for, as a noun.
  const char* content;
  std::string path;
  platform::output_file file;
};

}  // namespace parlane::core
