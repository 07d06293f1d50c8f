// What the profile keeps: sums for each site, by each thread for itself.
#pragma once

#include <string>
#include <vector>

#include "core/diagnostics/diagnosis.hpp"

namespace parlane::core {

/// Which call of the user's it is.
struct origin {
  /// Without a file, it is known by the address of some code of the user's.
  detail::call_site site{nullptr, 0};
  std::uintptr_t code = 0;
  const char* function = "";
  /// May be null.
  const char* name = nullptr;

  /// Never 0. The name does not count.
  [[nodiscard]] std::uint32_t hash() const noexcept {
    const std::uint64_t where =
        site.file != nullptr ? reinterpret_cast<std::uintptr_t>(site.file) : code;
    return static_cast<std::uint32_t>(
               (where + (static_cast<std::uint64_t>(site.line) << 40)) * 0x9e3779b97f4a7c15 >> 32) |
           1;
  }
  /// Such as "main.cpp:12". It may take the loader's lock. Throws std::bad_alloc.
  [[nodiscard]] std::string place() const;
};

struct tally {
  /// The calls that had one reason.
  struct finding {
    std::int64_t calls = 0;
    nanos time = 0;
    nanos lost = 0;
    call_facts example;
  };

  void add(const tally& other) noexcept;

  std::uint64_t calls = 0;
  std::uint64_t items = 0;
  int most_threads = 0;
  /// The rest leaves out the calls that a recursion has inside one of these.
  nanos time = 0;

  // These are of the measured calls, each times its weight.
  std::int64_t measured = 0;
  std::int64_t obtained = 0;
  nanos busy = 0;
  /// Time, times the threads that were asked for.
  nanos capacity = 0;
  /// Only of outermost calls.
  finding findings[reasons];
};

struct profile_row {
  /// Its file, function and name are below, since a plugin may take its own away.
  origin from;
  std::string file;
  std::string function;
  std::string name;
  tally sums;
};

struct tally_entry;

/// The calling thread's, which lasts. Null if memory has run out.
tally_entry* own_entry(const origin& from) noexcept;

/// For a call that begins: how many it is to stand for. If 0, its bodies need not be timed.
int next_weight(const tally_entry& entry, std::uint64_t items) noexcept;

/// How a call lies within others.
enum class nesting { outermost, nested, recursive };
/// `elsewhere` is as much of its busy time as does not count as its work: a task has counted it, or
/// it is outside.
void add_call(tally_entry& entry, nesting depth, std::uint64_t items, int weight,
              const call_facts& call, nanos elsewhere) noexcept;
/// Counts time that a launched task has taken.
void add_work(nanos time) noexcept;

/// An outermost call or task begins or ends. The first returns how many are then under way.
int begin_cover(nanos now) noexcept;
void end_cover(nanos now) noexcept;
int covers_under_way() noexcept;
/// When the last one ended; 0 if none has.
nanos last_cover_end() noexcept;

struct profile_sums {
  /// A site has one from each thread that has called it.
  std::vector<profile_row> rows;
  /// The time in which some call or task was under way, and the work of all threads in it.
  nanos covered = 0;
  nanos work = 0;
};

/// Throws std::bad_alloc.
profile_sums collect_sums();

}  // namespace parlane::core
