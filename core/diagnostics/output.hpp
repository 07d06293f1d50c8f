#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace parlane::core {

/// A file that a variable names.
struct output {
  /// `%p` becomes the process id. If another process or copy of parlane has that file, it takes a
  /// numbered one. Null, after a warning, if it cannot be opened. Throws std::bad_alloc.
  static output* open(const char* variable, const char* content, std::string_view path);

  // These throw std::bad_alloc.
  void warn(int error) const;
  /// Warns unless all that was written is in the file.
  void close() const;

  const char* variable;
  /// What it is for, as a noun.
  const char* content;
  std::string path;
  std::FILE* file;
};

}  // namespace parlane::core
