#include "core/platform/cgroup.hpp"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/platform/target.hpp"

namespace parlane::platform {
namespace {

using words = std::vector<std::string_view>;

/// The non-empty pieces of `text` between any of `separators`.
words split(std::string_view text, std::string_view separators) {
  words pieces;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    pieces.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return pieces;
}

bool lists_cpu(std::string_view commas) {
  const words names = split(commas, ",");
  return std::find(names.begin(), names.end(), "cpu") != names.end();
}

/// mountinfo writes blanks and backslashes in paths as three octal digits.
std::string unescape(std::string_view field) {
  std::string path;
  for (std::size_t i = 0; i < field.size(); ++i) {
    unsigned char code = 0;
    const char* digits = field.data() + i + 1;
    if (field[i] == '\\' && field.size() - i > 3) {
      const auto [end, error] = std::from_chars(digits, digits + 3, code, 8);
      if (error == std::errc() && end == digits + 3) {
        path += static_cast<char>(code);
        i += 3;
        continue;
      }
    }
    path += field[i];
  }
  return path;
}

/// 0 for anything but a positive number, such as "max" and -1, which mean no limit.
std::uint64_t positive(std::string_view word) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() ? value : 0;
}

int quota_in(const std::string& folder, bool v2, const file_reader& read) {
  const std::string text =
      v2 ? read(folder + "/cpu.max")
         : read(folder + "/cpu.cfs_quota_us") + " " + read(folder + "/cpu.cfs_period_us");
  const words fields = split(text, " \t\r\n");
  if (fields.size() != 2) return 0;
  const std::uint64_t quota = positive(fields[0]);
  const std::uint64_t period = positive(fields[1]);
  if (quota == 0 || period == 0) return 0;
  return static_cast<int>(std::min<std::uint64_t>((quota - 1) / period + 1, INT_MAX));
}

/// This process's group, from lines of the form id:controllers:path.
std::optional<std::string_view> own_group(std::string_view memberships, bool v2) {
  for (const std::string_view line : split(memberships, "\n")) {
    const std::size_t first = line.find(':');
    const std::size_t second = first == std::string_view::npos ? first : line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const std::string_view controllers = line.substr(first + 1, second - first - 1);
    if (v2 ? controllers.empty() : lists_cpu(controllers)) return line.substr(second + 1);
  }
  return std::nullopt;
}

/// The folders from a mount's top down to `group`. A container often sees its own group as the top
/// under another name, so a group that lies outside the mount stands for the top.
words path_below(std::string_view group, std::string_view mount_root) {
  words path = split(group, "/");
  const words root = split(mount_root, "/");
  if (root.size() > path.size() || !std::equal(root.begin(), root.end(), path.begin())) return {};
  path.erase(path.begin(), path.begin() + static_cast<std::ptrdiff_t>(root.size()));
  if (std::find(path.begin(), path.end(), "..") != path.end()) return {};
  return path;
}

}  // namespace

int cgroup_cpu_quota(const file_reader& read) {
  const std::string memberships = read("/proc/self/cgroup");
  const std::string mounts = read("/proc/self/mountinfo");
  int tightest = 0;
  for (const std::string_view line : split(mounts, "\n")) {
    // id parent device root mount-point options [tags...] - type source super-options
    const words fields = split(line, " ");
    if (fields.size() < 9) continue;
    const auto dash = std::find(fields.begin() + 6, fields.end(), "-");
    if (fields.end() - dash < 3) continue;
    const bool v2 = dash[1] == "cgroup2";
    if (!v2 && !(dash[1] == "cgroup" && lists_cpu(fields.back()))) continue;
    const std::optional<std::string_view> group = own_group(memberships, v2);
    if (!group) continue;

    std::string folder = unescape(fields[4]);
    const auto consider = [&] {
      const int quota = quota_in(folder, v2, read);
      if (quota != 0 && (tightest == 0 || quota < tightest)) tightest = quota;
    };
    consider();
    for (const std::string_view name : path_below(*group, unescape(fields[3]))) {
      folder.append("/").append(name);
      consider();
    }
  }
  return tightest;
}

int cgroup_cpu_quota() noexcept {
  try {
    return PARLANE_LINUX ? cgroup_cpu_quota(files_below("")) : 0;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

}  // namespace parlane::platform
