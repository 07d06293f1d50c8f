// Which CPUs are near each other. It steers speed and never a result.
#pragma once

#include <vector>

#include "core/platform/files.hpp"

namespace parlane::platform {

/// Each group is named by a number, or is -1 if it is not known.
struct cpu_position {
  int node = -1;
  int cache = -1;
  int core = -1;
  /// Among the hardware threads of its core.
  int sibling = -1;
};

/// Indexed by the CPU's number, and filled in at least for `cpus`. Throws std::bad_alloc.
std::vector<cpu_position> positions_of(const std::vector<int>& cpus, const file_reader& read);

/// The usable CPUs in a row, in which those of one cache, and then of one node, stand together. A
/// CPU's *place* is its position in that row. Within a cache, cores come before their siblings.
class topology {
 public:
  /// Knows no CPU.
  topology() = default;
  /// Whatever `read` cannot tell counts as shared by all. Throws std::bad_alloc.
  topology(const std::vector<int>& cpus, const file_reader& read);

  /// This process's, read at first use. It never changes.
  static const topology& get() noexcept;

  /// At least 1.
  [[nodiscard]] int places() const noexcept { return places_; }
  /// The places that share the first one's last cache, and its node.
  [[nodiscard]] int cluster_size() const noexcept { return cluster_; }
  [[nodiscard]] int node_size() const noexcept { return node_; }

  /// Negative for a CPU that it does not know.
  [[nodiscard]] int place_of(int cpu) const noexcept {
    return cpu >= 0 && cpu < static_cast<int>(place_of_.size()) ? place_of_[cpu] : -1;
  }

  /// The place of lane `lane` when lane 0 is at `first`. The first lanes fill its cluster and then
  /// its node, and later ones fill the others cluster by cluster.
  [[nodiscard]] int place_for_lane(int first, int lane) const noexcept;

 private:
  std::vector<int> place_of_;
  int places_ = 1;
  int cluster_ = 1;
  int node_ = 1;
};

/// The place of the calling thread's CPU; negative if that is not known.
int current_place() noexcept;

}  // namespace parlane::platform
