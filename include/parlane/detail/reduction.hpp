#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <parlane/detail/inline_loop.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {
namespace detail {

/// A reduction with its types erased. Partials live in raw storage that core provides.
struct reduce_ops {
  std::size_t size;
  std::size_t align;
  /// Constructs at `out` the value of the subtree over [begin, end).
  void (*subtree)(void* self, index_t begin, index_t end, std::uint64_t leaf, bool stoppable,
                  void* out);
  /// Replaces `left` by its combination with `right`. Both stay constructed.
  void (*merge)(void* self, void* left, void* right);
  void (*destroy)(void* partial) noexcept;
};

/// Reduces a non-empty range, and constructs the value at `result` unless it throws.
PARLANE_API void run_reduce(index_t begin, index_t end, index_t grain, const reduce_ops& ops,
                            void* self, void* result, const loop_options* opts);

/// Throws parlane::cancelled if the loop that this thread is in has been asked to stop.
PARLANE_API void check_stop();

/// The largest power of two below `leaves`, which is at least 2.
constexpr std::uint64_t left_leaves(std::uint64_t leaves) noexcept {
  return std::uint64_t{1} << (63 - __builtin_clzll(leaves - 1));
}

// Inlined copies of one expression can round differently, since the compiler may fuse a multiply
// and an add in one copy only. So every path goes through these two functions.
template <class T, class Fold>
PARLANE_DETAIL_ONE_INSTANCE T fold_leaf(Fold& fold, index_t begin, index_t end, const T& identity) {
  if constexpr (std::is_invocable_v<Fold&, index_t, index_t, const T&>) {
    return static_cast<T>(fold(begin, end, identity));
  } else {
    return static_cast<T>(fold(begin, end, T(identity)));
  }
}

template <class T, class Combine>
PARLANE_DETAIL_ONE_INSTANCE T combine_pair(Combine& combine, T& left, T& right) {
  return static_cast<T>(combine(std::move(left), std::move(right)));
}

template <class T, class Fold, class Combine>
struct reduction {
  const T& identity;
  Fold& fold;
  Combine& combine;

  [[nodiscard]] T tree(index_t begin, index_t end, std::uint64_t leaf, std::uint64_t leaves,
                       bool stoppable) const {
    if (leaves == 1) {
      if (stoppable) check_stop();
      return detail::fold_leaf<T>(fold, begin, end, identity);
    }
    const std::uint64_t split = left_leaves(leaves);
    const index_t middle = detail::advance(begin, split * leaf);
    T left = tree(begin, middle, leaf, split, stoppable);
    T right = tree(middle, end, leaf, leaves - split, stoppable);
    return detail::combine_pair<T>(combine, left, right);
  }

  static void subtree(void* self, index_t begin, index_t end, std::uint64_t leaf, bool stoppable,
                      void* out) {
    const std::uint64_t leaves = (length(begin, end) - 1) / leaf + 1;
    ::new (out) T(static_cast<reduction*>(self)->tree(begin, end, leaf, leaves, stoppable));
  }

  static T& at(void* partial) noexcept { return *std::launder(static_cast<T*>(partial)); }

  static void merge(void* self, void* left, void* right) {
    at(left) = detail::combine_pair<T>(static_cast<reduction*>(self)->combine, at(left), at(right));
  }

  static void destroy(void* partial) noexcept { at(partial).~T(); }

  static constexpr reduce_ops ops{sizeof(T), alignof(T), &subtree, &merge, &destroy};

  T run(index_t begin, index_t end, index_t grain, const loop_options* opts) {
    alignas(T) unsigned char storage[sizeof(T)];
    run_reduce(begin, end, grain, ops, this, storage, opts);
    const struct owner {
      void* value;
      ~owner() { destroy(value); }
    } result{storage};
    return std::move(at(result.value));
  }
};

/// Whether a `From` can be kept in a `T` without losing its value.
template <class T, class From>
constexpr bool keeps_value() noexcept {
  if constexpr (!std::is_arithmetic_v<T> || !std::is_arithmetic_v<From>) {
    return std::is_convertible_v<From, T>;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::is_integral_v<From> || sizeof(From) <= sizeof(T);
  } else {
    // Arithmetic on bool, char and short gives int, which is no sign of a mistake.
    return std::is_integral_v<From> && sizeof(From) <= sizeof(decltype(+T()));
  }
}

template <class T, class Fold, class Combine>
constexpr bool check_reduction() noexcept {
  using seed = std::conditional_t<std::is_copy_constructible_v<T>, T, const T&>;
  constexpr bool folds = std::is_invocable_v<Fold&, index_t, index_t, seed>;
  constexpr bool combines = std::is_invocable_v<Combine&, T, T>;
  static_assert(folds, "parlane: fold must be callable as fold(begin, end, identity)");
  static_assert(combines, "parlane: combine must be callable as combine(left, right)");
  if constexpr (folds && combines) {
    constexpr bool fold_fits =
        keeps_value<T, std::decay_t<std::invoke_result_t<Fold&, index_t, index_t, seed>>>();
    constexpr bool combine_fits =
        keeps_value<T, std::decay_t<std::invoke_result_t<Combine&, T, T>>>();
    static_assert(fold_fits,
                  "parlane: the identity's type cannot hold what fold returns; for a sum of "
                  "doubles write 0.0, not 0");
    static_assert(combine_fits || !fold_fits,
                  "parlane: the identity's type cannot hold what combine returns");
    return fold_fits && combine_fits;
  } else {
    return false;
  }
}

template <class T, class Fold, class Combine>
T reduce_range(index_t begin, index_t end, index_t grain, const loop_options* opts, T& identity,
               Fold& fold, Combine& combine) {
  if constexpr (check_reduction<T, Fold, Combine>()) {
    if (begin < end) {
      if (!runs_inline(begin, end, grain, opts)) {
        return reduction<T, Fold, Combine>{identity, fold, combine}.run(begin, end, grain, opts);
      }
      const inline_scope scope;
      return detail::fold_leaf<T>(fold, begin, end, identity);
    }
  }
  return std::move(identity);
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
