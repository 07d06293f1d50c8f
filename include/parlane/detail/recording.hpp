// Tells the profile and the trace which line of the user's a call is from.
#pragma once

#include <cstddef>
#include <parlane/options.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// It decides what advice a call can get.
enum class call_kind : int {
  loop = 0,
  /// Its loops are parlane's own, so their items mean nothing to the user.
  algorithm = 1,
  /// Its items are functions or tasks, and it has no grain.
  functions = 2,
  /// It has an item for each thread.
  team = 3,
  /// A loop of <ATen/Parallel.h>.
  aten = 4,
  /// The user has no say in how it uses its threads.
  unjudged = 5,
};

struct call_record;

/// Set once it is known that there is no profile and no trace.
PARLANE_API extern relaxed_flag is_unrecorded;

/// Null if the call is not recorded. `opts` may be null.
PARLANE_API PARLANE_DETAIL_COLD call_record* open_call(call_site site, const char* function,
                                                       call_kind kind, index_t begin, index_t end,
                                                       index_t grain,
                                                       const loop_options* opts) noexcept;
PARLANE_API PARLANE_DETAIL_COLD void close_call(call_record* record) noexcept;

/// Surrounds a public call. The loops that are run for it meanwhile count as its own.
class recorded_call {
 public:
  PARLANE_DETAIL_INLINE recorded_call(call_site site, const char* function, call_kind kind,
                                      index_t begin, index_t end, index_t grain,
                                      const loop_options* opts) noexcept
      : record_(is_unrecorded.is_set() ? nullptr
                                       : open_call(site, function, kind, begin, end, grain, opts)) {
  }
  recorded_call(const recorded_call&) = delete;
  recorded_call& operator=(const recorded_call&) = delete;
  PARLANE_DETAIL_INLINE ~recorded_call() {
    if (record_ != nullptr) close_call(record_);
  }

 private:
  call_record* const record_;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
