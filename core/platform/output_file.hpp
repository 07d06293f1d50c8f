#pragma once

#include <cstdio>

namespace parlane::platform {

/// Opens and empties a file. Where files can be locked, fails with EBUSY while another process, or
/// another copy of parlane, has it open in this way.
std::FILE* open_to_write(const char* path) noexcept;
bool is_regular(std::FILE* file) noexcept;
/// Maps what has been written to such a file, for good. `offset` is a multiple of 64 KiB. What is
/// stored there is in the file even if the process is killed. Null on failure.
char* map_file(std::FILE* file, std::size_t offset, std::size_t size) noexcept;
/// Returns whether all that was written is in the file.
bool close_written(std::FILE* file) noexcept;

}  // namespace parlane::platform
