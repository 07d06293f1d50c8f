#include "core/diagnostics/trace_file.hpp"

#include <algorithm>
#include <cerrno>
#include <memory>

#include "core/platform/output_file.hpp"
#include "core/platform/thread.hpp"

namespace parlane::core {
namespace {

/// The least that every system can map.
constexpr std::size_t block_size = std::size_t{64} << 10;
constexpr std::size_t most_blocks = (std::size_t{256} << 20) / block_size;
constexpr std::size_t smallest_page = 4096;

}  // namespace

char* block::add(std::string_view text) noexcept {
  if (text.size() > static_cast<std::size_t>(end_ - next_)) return nullptr;
  // A process that is killed during a page fault must not leave half of the text.
  volatile char* const blanks = next_;
  for (std::size_t at = 0; at < text.size(); at += smallest_page) blanks[at] = ' ';
  blanks[text.size() - 1] = ' ';
  text.copy(next_, text.size());
  next_ += text.size();
  return next_ - text.size();
}

trace_file::trace_file(const output& to, std::string_view tail) noexcept
    : to_(to), tail_(tail), is_mapped_(platform::is_regular(to.file)) {
  // A forked child would write what is in a buffer again.
  std::setvbuf(to.file, nullptr, _IONBF, 0);
}

/// Null if the file cannot grow.
char* trace_file::grow() {
  blocks_.reserve(most_blocks);
  std::unique_ptr<char[]> blanks(new char[block_size]);
  std::fill_n(blanks.get(), block_size, ' ');
  if (!is_mapped_) return blanks.release();
  // Written and not only mapped, so that a full disk is an error here and no signal later.
  if (std::fwrite(blanks.get(), 1, block_size, to_.file) == block_size) {
    if (char* mapped = platform::map_file(to_.file, blocks_.size() * block_size, block_size)) {
      return mapped;
    }
    // Some file systems map nothing. The blanks then come before the text.
    is_mapped_ = !blocks_.empty();
    if (!is_mapped_) return blanks.release();
  }
  error_ = errno != 0 ? errno : EIO;
  return nullptr;
}

block trace_file::take_block() noexcept {
  const platform::uncancellable writing;
  const std::lock_guard<platform::mutex> lock(mutex_);
  if (is_closed_ || error_ != 0 || blocks_.size() == most_blocks) return {};
  const int users_errno = errno;
  char* fresh = nullptr;
  try {
    fresh = grow();
  } catch (const std::bad_alloc&) {
    error_ = ENOMEM;
  }
  errno = users_errno;
  if (fresh == nullptr) return {};

  const std::size_t room = block_size - tail_.size();
  // Both pages are faulted in first, so that the text has two tails only for an instant.
  char* const old_tail = blocks_.empty() ? nullptr : blocks_.back() + room;
  if (old_tail != nullptr) *static_cast<volatile char*>(old_tail) = tail_.front();
  block(fresh + room, fresh + block_size).add(tail_);
  if (old_tail != nullptr) std::fill_n(old_tail, tail_.size(), ' ');
  blocks_.push_back(fresh);
  return {fresh, fresh + room};
}

void trace_file::finish() {
  const std::lock_guard<platform::mutex> lock(mutex_);
  is_closed_ = true;
  for (std::size_t i = 0; !is_mapped_ && error_ == 0 && i < blocks_.size(); ++i) {
    const std::string_view text(blocks_[i], block_size);
    const std::size_t used = text.find_last_not_of(' ') + 1;
    if (std::fwrite(text.data(), 1, used, to_.file) != used) error_ = errno;
  }
  error_ != 0 ? to_.warn(error_) : to_.close();
}

}  // namespace parlane::core
