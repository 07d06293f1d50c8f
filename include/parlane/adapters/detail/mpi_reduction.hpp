// A rank's leaves are rarely one subtree of the reduction, but they are a row of at most 2 log n.
// Each rank evaluates its row, and the root joins the rows and sends the result back. So fold and
// combine see exactly the operands that they would in one process.
#pragma once

#include <cstring>
#include <optional>
#include <parlane/adapters/detail/mpi_team.hpp>
#include <parlane/detail/reduction.hpp>
#include <vector>

namespace parlane {
inline namespace v1 {
namespace mpi::detail {

/// Whether a copy of the bytes is a copy of the value. Unlike std::is_trivially_copyable this
/// admits std::pair, which fails that test only by its assignment operator.
template <class T>
inline constexpr bool is_sendable = std::is_trivially_copyable_v<T> ||
                                    (std::is_trivially_copy_constructible_v<T> &&
                                     std::is_trivially_destructible_v<T>);

template <class T>
T from_bytes(const unsigned char* bytes) noexcept {
  alignas(T) unsigned char storage[sizeof(T)];
  std::memcpy(storage, bytes, sizeof(T));
  return std::move(*std::launder(reinterpret_cast<T*>(storage)));
}

/// FNV-1a; or 0 for a type that may have padding, whose bytes differ between equal values.
template <class T>
index_t hash_of(const T& value) noexcept {
  if (!std::has_unique_object_representations_v<T> && !std::is_same_v<T, float> &&
      !std::is_same_v<T, double>) {
    return 0;
  }
  const auto* bytes = static_cast<const unsigned char*>(detail::erase(value));
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::size_t i = 0; i < sizeof(T); ++i) hash = (hash ^ bytes[i]) * 0x100000001b3;
  return static_cast<index_t>(hash);
}

template <class T, class Fold, class Combine>
class spread_reduction {
 public:
  spread_reduction(const team& ranks, const split& cuts, reduction<T, Fold, Combine> tree) noexcept
      : ranks_(ranks), cuts_(cuts), tree_(tree) {}

  /// Nothing if a rank was stopped.
  std::optional<T> run(const loop_options& opts) {
    const outcome folding = detail::attempt([&] {
      make_room();
      return evaluate_own_part(opts);
    });
    if (!ranks_.settle(folding)) return std::nullopt;
    ranks_.gather(own_.data(), static_cast<int>(own_.size()), all_.data(), sizes_.data(),
                  offsets_.data());

    const outcome joining = detail::attempt([&] {
      if (ranks_.rank() == team::root) join_parts();
      return true;
    });
    answer_.back() = joining.ending == outcome::finished ? 1 : 0;
    ranks_.broadcast(answer_.data(), answer_.size(), team::root);
    if (answer_.back() == 0 && !ranks_.settle(joining)) return std::nullopt;
    return detail::from_bytes<T>(answer_.data());
  }

 private:
  struct subtree {
    std::uint64_t first;
    std::uint64_t width;
    T value;
  };
  /// Neighbouring subtrees, no two of them siblings.
  using row = std::vector<subtree>;

  void append(row& to, subtree next) const {
    while (!to.empty() && to.back().width == next.width && (to.back().first & next.width) == 0) {
      next.value = detail::combine_pair<T>(tree_.combine, to.back().value, next.value);
      next.first = to.back().first;
      next.width *= 2;
      to.pop_back();
    }
    to.push_back(std::move(next));
  }

  // Rows are the partials of one ordinary reduction, so that all of a rank's subtrees share the
  // threads. A row depends only on the leaves that it covers, wherever core cuts them.
  static row& row_at(void* partial) noexcept { return *std::launder(static_cast<row*>(partial)); }

  static bool make_row(void* self, index_t begin, index_t end, std::uint64_t leaf, bool stoppable,
                       void* out) {
    const auto& whole = *static_cast<const spread_reduction*>(self);
    const split& cuts = whole.cuts_;
    row made;
    bool is_complete = true;
    const auto evaluate = [&](std::uint64_t first, std::uint64_t width) {
      const index_t from = cuts.bound(first);
      const index_t to = cuts.bound(first + width);
      room_for<T> room;
      is_complete =
          is_complete && whole.tree_.tree(from, to, leaf, (length(from, to) - 1) / leaf + 1,
                                          stoppable, room.get());
      if (is_complete) made.push_back({first, width, std::move(whole.tree_.at(room.get()))});
    };
    detail::for_each_subtree({cuts.leaf_at(begin), cuts.leaf_at(end)}, evaluate);
    if (is_complete) ::new (out) row(std::move(made));
    return is_complete;
  }

  static void merge_rows(void* self, void* left, void* right) {
    for (subtree& next : row_at(right)) {
      static_cast<const spread_reduction*>(self)->append(row_at(left), std::move(next));
    }
  }

  static void destroy_row(void* partial) noexcept { row_at(partial).~row(); }

  static constexpr reduce_ops ops{sizeof(row), alignof(row), &make_row, &merge_rows, &destroy_row};

  [[nodiscard]] std::size_t bytes_of(int rank) const noexcept {
    std::size_t bytes = 0;
    detail::for_each_subtree(cuts_.part(rank),
                             [&](std::uint64_t, std::uint64_t) { bytes += sizeof(T); });
    return bytes;
  }

  /// Allocates every message first: a rank that failed between two collectives would hang the rest.
  void make_room() {
    answer_.resize(sizeof(T) + 1);
    own_.resize(bytes_of(ranks_.rank()));
    if (ranks_.rank() != team::root) return;
    std::size_t total = 0;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      const std::size_t bytes = bytes_of(rank);
      if (bytes >= INT_MAX - total) {
        fail(std::length_error("parlane: partials of " + std::to_string(sizeof(T)) +
                               " bytes exceed MPI's limit of 2 GiB for one message"));
      }
      sizes_.push_back(static_cast<int>(bytes));
      offsets_.push_back(static_cast<int>(total));
      total += bytes;
    }
    all_.resize(total);
  }

  bool evaluate_own_part(const loop_options& opts) {
    const leaf_span part = cuts_.part(ranks_.rank());
    if (part.first == part.last) return true;
    alignas(row) unsigned char storage[sizeof(row)];
    if (!run_reduce(cuts_.bound(part.first), cuts_.bound(part.last),
                    static_cast<index_t>(cuts_.leaf()), ops, this, storage, &opts)) {
      return false;
    }
    unsigned char* out = own_.data();
    for (const subtree& each : row_at(storage)) {
      std::memcpy(out, detail::erase(each.value), sizeof(T));
      out += sizeof(T);
    }
    destroy_row(storage);
    return true;
  }

  void join_parts() {
    const inline_scope scope;
    row whole;
    const unsigned char* in = all_.data();
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      detail::for_each_subtree(cuts_.part(rank), [&](std::uint64_t first, std::uint64_t width) {
        append(whole, {first, width, detail::from_bytes<T>(in)});
        in += sizeof(T);
      });
    }
    // What remains narrows to the right, and each subtree is the left side of all that follows it.
    for (; whole.size() > 1; whole.pop_back()) {
      T& left = whole[whole.size() - 2].value;
      left = detail::combine_pair<T>(tree_.combine, left, whole.back().value);
    }
    std::memcpy(answer_.data(), detail::erase(whole.front().value), sizeof(T));
  }

  const team& ranks_;
  const split& cuts_;
  reduction<T, Fold, Combine> tree_;
  /// The values of this rank's row.
  std::vector<unsigned char> own_;
  /// The result, and a byte that says whether the root reached it.
  std::vector<unsigned char> answer_;
  // On the root, every rank's row and its place.
  std::vector<unsigned char> all_;
  std::vector<int> sizes_;
  std::vector<int> offsets_;
};

}  // namespace mpi::detail
}  // namespace v1
}  // namespace parlane
