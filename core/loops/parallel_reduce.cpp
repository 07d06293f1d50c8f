// A reduction is a loop whose units are subtrees. A lane evaluates the largest subtrees in its
// chunk, and climbs from each: of two siblings, whoever finishes second combines them.
#include <parlane/detail/reduction.hpp>

#include "core/loops/job.hpp"
#include "core/loops/loop_settings.hpp"
#include "core/trace/observers.hpp"

namespace parlane::core {
namespace {

/// Comes before the partial of the subtree that starts at a unit.
struct cell_header {
  /// Whether one side has finished, of the node whose right side starts here.
  std::atomic<bool> half_done;
  /// Written by the thread that owns the partial.
  bool constructed;
};
static_assert(sizeof(cell_header) == scratch::header);

class reducer {
 public:
  reducer(const detail::reduce_ops& ops, void* user, void* result, index_t begin, index_t end,
          std::uint64_t leaf, int count, bool stoppable) noexcept
      : ops_(ops),
        user_(user),
        result_(result),
        begin_(begin),
        end_(end),
        leaf_(leaf),
        stoppable_(stoppable),
        offset_(std::max<std::size_t>(ops.align, 16)),
        stride_(offset_ + divide_up(ops.size, offset_) * offset_) {
    // Fewer units when partials are large, to bound the memory that a board keeps.
    const std::size_t per_lane = std::clamp<std::size_t>((std::size_t{64} << 10) / stride_, 4, 128);
    cuts_ = grouped_division(detail::length(begin, end), leaf,
                             static_cast<std::uint32_t>(per_lane) * static_cast<unsigned>(count));
  }

  [[nodiscard]] work as_work() noexcept { return {&run_chunk, this, begin_, end_, cuts_.unit}; }
  [[nodiscard]] std::uint32_t units() const noexcept { return cuts_.units; }
  void use(scratch& memory) { cells_ = memory.cells(cuts_.units, stride_, ops_.align); }

  /// After the loop. The result stays constructed unless it failed.
  void clear(bool failed) noexcept {
    if (!failed) header(0).constructed = false;
    for (std::uint32_t unit = 0; failed && unit < cuts_.units; ++unit) {
      if (header(unit).constructed) destroy(unit);
      header(unit).half_done.store(false);
    }
  }

 private:
  static void run_chunk(void* self, index_t from, index_t to) {
    auto& tree = *static_cast<reducer*>(self);
    const std::uint64_t unit = tree.cuts_.unit;
    tree.reduce({static_cast<std::uint32_t>(detail::length(tree.begin_, from) / unit),
                 static_cast<std::uint32_t>(divide_up(detail::length(tree.begin_, to), unit))});
  }

  void reduce(span chunk) {
    while (chunk.first < chunk.last) {
      // At the end of the range a subtree may be cut short.
      const std::uint32_t room = chunk.last == cuts_.units ? 2 * chunk.size() - 1 : chunk.size();
      std::uint32_t width = 1U << (platform::bit_width(room) - 1);
      while (chunk.first % width != 0) width /= 2;
      ops_.subtree(user_, bound(chunk.first), bound(chunk.first + width), leaf_, stoppable_,
                   partial(chunk.first));
      header(chunk.first).constructed = true;
      climb(chunk.first, width);
      chunk.first += width;
    }
  }

  void climb(std::uint32_t unit, std::uint32_t width) {
    for (; width < cuts_.units; width *= 2) {
      const std::uint32_t left = unit & ~(2 * width - 1);
      const std::uint32_t right = left + width;
      unit = left;
      if (right >= cuts_.units) continue;
      std::atomic<bool>& half_done = header(right).half_done;
      if (!half_done.exchange(true)) return;
      half_done.store(false, std::memory_order_relaxed);  // Next read in a later loop.
      ops_.merge(user_, partial(left), partial(right));
      destroy(right);
    }
  }

  void destroy(std::uint32_t unit) noexcept {
    ops_.destroy(partial(unit));
    header(unit).constructed = false;
  }

  [[nodiscard]] index_t bound(std::uint32_t unit) const noexcept {
    return unit >= cuts_.units ? end_ : detail::advance(begin_, unit * cuts_.unit);
  }

  [[nodiscard]] cell_header& header(std::uint32_t unit) const noexcept {
    return *reinterpret_cast<cell_header*>(cells_ + unit * stride_);
  }

  [[nodiscard]] void* partial(std::uint32_t unit) const noexcept {
    return unit == 0 ? result_ : cells_ + unit * stride_ + offset_;
  }

  const detail::reduce_ops& ops_;
  void* user_;
  void* result_;
  index_t begin_;
  index_t end_;
  std::uint64_t leaf_;
  bool stoppable_;
  std::size_t offset_;
  std::size_t stride_;
  division cuts_{};
  unsigned char* cells_ = nullptr;
};

void run_tree(index_t begin, index_t end, index_t grain, const detail::reduce_ops& ops, void* user,
              void* result, const detail::loop_options* opts, std::uintptr_t identity) {
  thread_state& self = this_thread();
  const int count = count_for(self, opts);
  stop_scope own_stop(self, opts);
  stop_scope* stop = own_stop.innermost();

  const std::uint64_t n = detail::length(begin, end);
  const bool adaptive = grain == detail::no_grain;
  const std::uint64_t leaf = adaptive ? default_leaf(n) : static_cast<std::uint64_t>(grain);
  const auto whole = [&] { ops.subtree(user, begin, end, leaf, false, result); };
  if (n <= leaf || (count == 1 && stop == nullptr)) {
    return run_inline(self, count, self.where.in_region, stop, whole);
  }

  const site where(identity, n);
  if (adaptive && stop == nullptr && n > 2) {
    cost* known = self.costs.find(where);
    if (known != nullptr && known->cheap && self.costs.may_go_untimed(*known)) {
      return run_inline(self, count, true, nullptr, whole);
    }
  }

  reducer tree(ops, user, result, begin, end, leaf, count, stop != nullptr);
  const loop_spec spec{tree.as_work(), tree.units(), count, false, adaptive, stop, where};
  job loop(self, spec);
  tree.use(loop.workspace());
  try {
    loop.execute();
  } catch (...) {
    // A fork may have caught other threads halfway through a partial.
    if (!loop.is_orphaned()) tree.clear(true);
    throw;
  }
  tree.clear(false);
}

/// Stands in for a reduction that is observed. Its chunks are the subtrees that lanes evaluate.
struct observed_reduction {
  observed_activity loop;
  const detail::reduce_ops& ops;
  void* user;

  static void subtree(void* self, index_t begin, index_t end, std::uint64_t leaf, bool stoppable,
                      void* out) {
    const auto& real = *static_cast<observed_reduction*>(self);
    const observed_activity chunk(real.loop, begin, end);
    real.ops.subtree(real.user, begin, end, leaf, stoppable, out);
  }

  static void merge(void* self, void* left, void* right) {
    const auto& real = *static_cast<observed_reduction*>(self);
    real.ops.merge(real.user, left, right);
  }
};

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

void detail::run_reduce(index_t begin, index_t end, index_t grain, const reduce_ops& ops,
                        void* self, void* result, const loop_options* opts) {
  const std::uintptr_t identity = core::identity_of(ops.subtree, opts);
  if (!core::is_observed())
    return core::run_tree(begin, end, grain, ops, self, result, opts, identity);
  core::observed_reduction observed{
      {activity_kind::loop, core::name_of(opts), begin, end}, ops, self};
  reduce_ops wrapped = ops;
  wrapped.subtree = &core::observed_reduction::subtree;
  wrapped.merge = &core::observed_reduction::merge;
  core::run_tree(begin, end, grain, wrapped, &observed, result, opts, identity);
}

}  // namespace v1
}  // namespace parlane
