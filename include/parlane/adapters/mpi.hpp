// Loops that are split over the ranks of an MPI communicator, and then over each rank's threads.
//
// They are collective: every rank calls them in the same order, with the same range, grain and
// alignment. Only the calling thread makes MPI calls, so MPI_THREAD_FUNNELED is enough.
#pragma once

#include <parlane/adapters/detail/mpi_reduction.hpp>
#include <parlane/parallel_for.hpp>

namespace parlane {
inline namespace v1 {
namespace mpi {

/// The items [begin, end). `begin <= end`.
struct range {
  index_t begin;
  index_t end;
};

namespace detail {

/// `how` is a grain or options.
template <class Begin, class End, class How>
arguments read_arguments(Begin begin, End end, const How& how) {
  arguments read;
  read.begin = detail::to_index(begin);
  read.end = detail::to_index(end);
  if constexpr (std::is_same_v<How, options>) {
    read.opts = options_access::values(how);
  } else {
    read.opts.grain = detail::to_grain(how);
  }
  return read;
}

inline range own_part(const team& ranks, const arguments& loop) noexcept {
  const split cuts(loop.begin, loop.end, loop.opts, ranks.size());
  const leaf_span part = cuts.part(ranks.rank());
  return {cuts.bound(part.first), cuts.bound(part.last)};
}

template <class T, class Fold, class Combine>
T reduce_across(call_site site, const team& ranks, const arguments& loop, T& identity, Fold& fold,
                Combine& combine) {
  static_assert(is_sendable<T>,
                "parlane: a result that crosses ranks must be trivially copyable; use a number, a "
                "std::array or a plain struct");
  if constexpr (is_sendable<T> && check_reduction<T, Fold, Combine>()) {
    if (loop.begin < loop.end) {
      const split cuts(loop.begin, loop.end, loop.opts, ranks.size());
      spread_reduction<T, Fold, Combine> whole(ranks, cuts, {identity, fold, combine});
      if (std::optional<T> result = whole.run(loop.opts)) return std::move(*result);
      report_stop(site);
    }
  }
  return std::move(identity);
}

}  // namespace detail

/// The part of [begin, end) that this rank runs, in parallel_for and parallel_reduce alike, given
/// the same grain or options. Parts are in rank order, and may be empty. Sends nothing. Throws
/// std::invalid_argument for a bad bound, grain or communicator, and std::logic_error if MPI
/// shows that this thread may not use the communicator now.
template <class Begin, class End, class GrainOrOptions>
[[nodiscard]] range owned_range(MPI_Comm comm, Begin begin, End end, const GrainOrOptions& how) {
  return detail::own_part(detail::team(comm), detail::read_arguments(begin, end, how));
}

/// The same, for loops without a grain.
template <class Begin, class End>
[[nodiscard]] range owned_range(MPI_Comm comm, Begin begin, End end) {
  return mpi::owned_range(comm, begin, end, options());
}

/// Runs parlane::parallel_for on each rank's owned_range(), and returns when all ranks have. If a
/// body throws, its rank rethrows and the others throw remote_error. Otherwise, if a stop made any
/// rank skip work, all throw parlane::cancelled. If arguments are bad or differ between ranks, all
/// throw std::invalid_argument and nothing runs. Also throws as owned_range().
template <class Begin, class End, class GrainOrOptions, class Body>
void parallel_for(MPI_Comm comm, Begin begin, End end, const GrainOrOptions& how, Body&& body,
                  detail::call_site site = detail::here()) {
  const detail::team ranks(comm);
  const detail::arguments loop = ranks.agree([&] {
    detail::arguments read = detail::read_arguments(begin, end, how);
    detail::check_bounds<std::remove_reference_t<Body>>(read.begin, read.end);
    return read;
  });
  const range own = detail::own_part(ranks, loop);
  const detail::outcome ending = detail::attempt([&] {
    const detail::recorded_call recorded(site, "mpi::parallel_for", detail::call_kind::loop,
                                         own.begin, own.end, loop.opts.grain, &loop.opts);
    return detail::for_range(own.begin, own.end, loop.opts.grain, &loop.opts, body);
  });
  if (!ranks.settle(ending)) detail::report_stop(site);
}

/// The same without a grain. Ranks are then cut at the leaves of a reduction without one.
template <class Begin, class End, class Body>
void parallel_for(MPI_Comm comm, Begin begin, End end, Body&& body,
                  detail::call_site site = detail::here()) {
  mpi::parallel_for(comm, begin, end, options(), body, site);
}

/// Folds each rank's owned_range(), and gives every rank the bits of parlane::parallel_reduce over
/// the whole range. `T` travels as its bytes, so it must be trivially copyable. Throws as
/// parallel_for above, for `fold` and `combine`.
template <class Begin, class End, class GrainOrOptions, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(MPI_Comm comm, Begin begin, End end, const GrainOrOptions& how,
                                T identity, Fold&& fold, Combine&& combine,
                                detail::call_site site = detail::here()) {
  const detail::team ranks(comm);
  const detail::arguments loop = ranks.agree([&] {
    detail::arguments read = detail::read_arguments(begin, end, how);
    detail::check_fold_bounds<T, std::remove_reference_t<Fold>>(read.begin, read.end);
    read.value_size = static_cast<index_t>(sizeof(T));
    read.identity_hash = detail::hash_of(identity);
    return read;
  });
  // Its time includes the wait for the other ranks.
  const detail::recorded_call recorded(site, "mpi::parallel_reduce", detail::call_kind::unjudged, 0,
                                       0, loop.opts.grain, &loop.opts);
  return detail::reduce_across(site, ranks, loop, identity, fold, combine);
}

/// The same, with the largest power of two not above the square root of the length as the grain.
template <class Begin, class End, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(MPI_Comm comm, Begin begin, End end, T identity, Fold&& fold,
                                Combine&& combine, detail::call_site site = detail::here()) {
  return mpi::parallel_reduce(comm, begin, end, options(), std::move(identity), fold, combine,
                              site);
}

}  // namespace mpi
}  // namespace v1
}  // namespace parlane
