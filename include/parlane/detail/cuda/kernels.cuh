// All that runs on the device: one kernel, and the kinds of work that it is given. The tests run
// this on the host too, so it uses neither shared memory nor a barrier.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <parlane/detail/reduction.hpp>
#include <parlane/index.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {
namespace cuda::detail {

using count_t = std::uint64_t;

inline constexpr int warp_size = 32;
inline constexpr int largest_block = 1024;

__host__ __device__ constexpr count_t lesser(count_t a, count_t b) { return a < b ? a : b; }

/// How many parts of `size` it takes to cover `count`.
__host__ __device__ constexpr count_t parts(count_t count, count_t size) {
  return count == 0 ? 0 : (count - 1) / size + 1;
}

/// Calls `f` on every `step`th number from `first` that is below `count`, and never overflows.
template <class F>
__device__ void stride(count_t first, count_t count, count_t step, F f) {
  if (first >= count) return;
  for (count_t at = first;; at += step) {
    f(at);
    if (count - at <= step) return;
  }
}

/// A thread's place in its launch.
struct place {
  count_t block;
  count_t blocks;
  count_t thread;
  count_t block_size;

  [[nodiscard]] __device__ count_t number() const { return block * block_size + thread; }
  [[nodiscard]] __device__ count_t threads() const { return blocks * block_size; }
};

/// A `Work` also tells the host how many blocks, and how large a block, it can keep busy.
template <class Work>
__global__ void kernel(Work work) {
  work(place{blockIdx.x, gridDim.x, threadIdx.x, blockDim.x});
}

/// The indices of a loop, of which there may be more than INT64_MAX.
struct range {
  range(index_t begin, index_t end)
      : first(static_cast<count_t>(begin)),
        count(begin < end ? parlane::detail::length(begin, end) : 0) {}

  __device__ index_t operator[](count_t offset) const {
    return static_cast<index_t>(first + offset);
  }

  count_t first;
  count_t count;
};

/// For work in which each of `count` threads would have one thing to do.
struct flat_work {
  [[nodiscard]] count_t useful_blocks(count_t block_size) const { return parts(count, block_size); }
  [[nodiscard]] static int useful_block_size() { return largest_block; }

  count_t count;
};

template <class Body>
struct loop_work : flat_work {
  loop_work(range all, const Body& f) : flat_work{all.count}, items(all), body(f) {}

  __device__ void operator()(const place& at) const {
    stride(at.number(), count, at.threads(), [&](count_t offset) { body(items[offset]); });
  }

  range items;
  Body body;
};

/// Makes a loop's body of a function that takes nothing.
template <class F>
struct ignoring_index {
  __device__ void operator()(index_t) const { f(); }

  F f;
};

/// Blocks stride over the tiles, and the threads of a block over the items of its tile.
template <std::size_t N, class Body>
struct tile_work {
  [[nodiscard]] count_t useful_blocks(count_t) const { return tiles; }
  [[nodiscard]] int useful_block_size() const {
    count_t items = 1;
    for (std::size_t d = 0; d < N; ++d) items *= lesser(tile_size[d], shape[d]);
    return static_cast<int>(parts(lesser(items, largest_block), warp_size) * warp_size);
  }

  __device__ void operator()(const place& at) const {
    stride(at.block, tiles, at.blocks, [&](count_t tile) {
      count_t corner[N];
      count_t lengths[N];
      count_t items = 1;
      split(tile, tiles_along, corner);
      for (std::size_t d = 0; d < N; ++d) {
        corner[d] *= tile_size[d];
        lengths[d] = lesser(tile_size[d], shape[d] - corner[d]);
        items *= lengths[d];
      }
      stride(at.thread, items, at.block_size, [&](count_t item) {
        count_t within[N];
        split(item, lengths, within);
        const auto i = [&](std::size_t d) { return static_cast<index_t>(corner[d] + within[d]); };
        if constexpr (N == 1) body(i(0));
        if constexpr (N == 2) body(i(0), i(1));
        if constexpr (N == 3) body(i(0), i(1), i(2));
      });
    });
  }

  /// The last dimension runs fastest, so neighbouring threads touch neighbouring memory.
  __device__ static void split(count_t number, const count_t* lengths, count_t* coordinates) {
    for (std::size_t d = N - 1; d != 0; --d) {
      coordinates[d] = number % lengths[d];
      number /= lengths[d];
    }
    coordinates[0] = number;
  }

  count_t shape[N];
  count_t tile_size[N];
  count_t tiles_along[N];
  count_t tiles;
  Body body;
};

/// The `value` of the thread `gap` further on in this warp, all of whose threads must call it.
template <class T>
__device__ T shuffle_down(T value, unsigned gap) {
  unsigned words[parts(sizeof(T), sizeof(unsigned))] = {};
  memcpy(words, &value, sizeof(T));
  for (unsigned& word : words) word = __shfl_down_sync(~0U, word, gap);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T, class From>
inline constexpr bool fits = parlane::detail::keeps_value<T, From>();

/// Partials that are made by folding leaves.
template <class T, class Fold>
struct leaves {
  __device__ T operator()(count_t number, const T& identity) const {
    const count_t start = number * length;
    const count_t stop = start + lesser(length, items.count - start);
    using folded = std::decay_t<decltype(fold(index_t{}, index_t{}, T(identity)))>;
    static_assert(fits<T, folded>,
                  "parlane: the identity's type cannot hold what fold returns; for a sum of "
                  "doubles write 0.0, not 0");
    return static_cast<T>(fold(items[start], items[stop], T(identity)));
  }

  range items;
  count_t length;
  Fold fold;
};

/// Partials that the launch before has left.
template <class T>
struct stored {
  __device__ T operator()(count_t number, const T&) const { return partials[number]; }

  const T* partials;
};

/// Joins each run of 32 partials into one. Joining neighbours level by level builds the tree of
/// rule R2, and no level depends on the grid. Blocks must be made of whole warps.
template <class T, class Source, class Combine>
struct join_work : flat_work {
  __device__ void operator()(const place& at) const {
    using joined = std::decay_t<decltype(combine(T(identity), T(identity)))>;
    static_assert(fits<T, joined>, "parlane: the identity's type cannot hold what combine returns");
    const auto lane = static_cast<unsigned>(at.thread % warp_size);
    const auto join_run = [&](count_t run) {
      const auto present = static_cast<unsigned>(lesser(count - run * warp_size, warp_size));
      T value = lane < present ? source(run * warp_size + lane, identity) : identity;
      for (unsigned gap = 1; gap < warp_size; gap *= 2) {
        const T right = detail::shuffle_down(value, gap);
        if (lane % (2 * gap) == 0 && lane + gap < present) {
          value = static_cast<T>(combine(T(value), T(right)));
        }
      }
      if (lane == 0) out[run] = value;
    };
    stride(at.number() / warp_size, parts(count, warp_size), at.threads() / warp_size, join_run);
  }

  T identity;
  Source source;
  Combine combine;
  T* out;
};

}  // namespace cuda::detail
}  // namespace v1
}  // namespace parlane
