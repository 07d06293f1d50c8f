// Reading what the system says about itself.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parlane::platform {

/// Gives a file's text, or nothing if it cannot be read.
using file_reader = std::function<std::string(const std::string& path)>;

/// Reads the files of the system below `root`, which is empty for the real one.
file_reader files_below(std::string root);

/// The non-empty pieces of `text` between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The kernel supports no more.
inline constexpr int most_cpus = 8192;

/// The numbers in one of the kernel's lists, such as "0-3,8". Nothing if it is not such a list.
std::optional<std::vector<int>> parse_cpu_list(std::string_view text);

}  // namespace parlane::platform
