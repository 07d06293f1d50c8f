#include "core/diagnostics/output.hpp"

#include <cerrno>
#include <cstring>
#include <memory>

#include "core/platform/output_file.hpp"
#include "core/platform/process.hpp"
#include "core/platform/text.hpp"
#include "core/state/parse.hpp"

namespace parlane::core {

output* output::open(const char* variable, const char* content, std::string_view path) {
  std::string wanted(path);
  const std::size_t mark = wanted.find("%p");
  if (mark != std::string::npos) wanted.replace(mark, 2, std::to_string(platform::process_id()));
  auto made = std::make_unique<output>(output{variable, content, wanted, nullptr});
  for (int number = 2;; ++number) {
    made->file = platform::open_to_write(made->path.c_str());
    if (made->file != nullptr) return made.release();
    if (errno != EBUSY || number > max_count) break;
    made->path = wanted + "." + std::to_string(number);
  }
  made->warn(errno);
  return nullptr;
}

void output::warn(int error) const {
  std::fprintf(stderr, "parlane: cannot write the %s to %s=%s: %s\n", content, variable,
               platform::json_string(path).c_str(), std::strerror(error));
}

void output::close() const {
  if (!platform::close_written(file)) warn(errno);
}

}  // namespace parlane::core
