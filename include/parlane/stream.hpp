#pragma once

#include <cstddef>
#include <parlane/detail/task.hpp>
#include <parlane/event.hpp>
#include <parlane/tiles.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

struct stream_state;

PARLANE_API stream_state* open_stream();
PARLANE_API void drop_stream(stream_state* handle) noexcept;
PARLANE_API void launch_in_stream(stream_state* handle, const task_ops& ops, void* source,
                                  const char* name);
/// As launch_in_stream(), but the task does not start, nor is it skipped, before let_task_start().
PARLANE_API task* hold_in_stream(stream_state* handle, const task_ops& ops, void* source);
/// Call it once, from any thread. It only queues: no task, destructor or handler runs inside.
PARLANE_API void let_task_start(task* held) noexcept;
/// 0 in the process that loaded parlane, and one more in each forked child.
PARLANE_API unsigned process_generation() noexcept;
PARLANE_API event_state* record_in_stream(stream_state* handle);
PARLANE_API void wait_in_stream(stream_state* handle, event_state* awaited);
PARLANE_API void synchronize_stream(stream_state* handle);

struct stream_access;

}  // namespace detail

/// Tasks that run one after the other, beside those of other streams. A stream holds no thread
/// while it is idle or waits. Once a task throws, the stream has failed: its later tasks are
/// skipped, until synchronize() reports the exception.
///
/// Any thread may use a stream. Its members throw std::bad_alloc, and std::logic_error if it has
/// been moved from.
class stream {
 public:
  stream() : state_(detail::open_stream()) {}
  stream(stream&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  stream& operator=(stream&& other) noexcept {
    stream taken(std::move(other));
    std::swap(state_, taken.state_);
    return *this;
  }

  /// Neither blocks nor cancels. An exception that nobody collects goes to the handler.
  ~stream() {
    if (state_ != nullptr) detail::drop_stream(state_);
  }

  /// Queues `f()` as parlane::launch() does, and throws as that does. Its result is discarded.
  template <class F>
  void launch(F&& f) {
    launch(nullptr, std::forward<F>(f));
  }

  /// The same, with a label for observers. The text is not copied, and must outlive the task.
  template <class F>
  void launch(const char* name, F&& f) {
    static_assert(std::is_invocable_v<std::decay_t<F>>,
                  "parlane: launch() needs a callable that takes no arguments");
    auto* source = detail::pointer_to(f);
    detail::launch_in_stream(state_, detail::task_model<F, void, void>::ops, &source, name);
  }

  /// Queues `parallel_for_tiles(grid, opts, body)` as one task. `body` is moved or copied.
  template <std::size_t N, class Body>
  void launch(const tile_grid<N>& grid, const options& opts, Body&& body) {
    launch([grid, opts, kept = std::forward<Body>(body)]() mutable {
      parlane::parallel_for_tiles(grid, opts, kept);
    });
  }

  /// The same, with the default options.
  template <std::size_t N, class Body>
  void launch(const tile_grid<N>& grid, Body&& body) {
    launch(grid, options(), std::forward<Body>(body));
  }

  /// The same over `tile_grid(shape, tile_size)`, and throws at once as that does.
  template <std::size_t N, class Body>
  void launch(const detail::extent (&shape)[N], const detail::extent (&tile_size)[N],
              const options& opts, Body&& body) {
    launch(tile_grid<N>(shape, tile_size), opts, std::forward<Body>(body));
  }

  /// The same, with the default options.
  template <std::size_t N, class Body>
  void launch(const detail::extent (&shape)[N], const detail::extent (&tile_size)[N], Body&& body) {
    launch(tile_grid<N>(shape, tile_size), options(), std::forward<Body>(body));
  }

  /// The point after everything that is in the stream so far.
  [[nodiscard]] event record() { return event(detail::record_in_stream(state_)); }

  /// Holds back what is launched from now on until `point` is reached, and returns at once. If the
  /// event's stream has failed by that point, this one fails with the same exception.
  void wait(const event& point) { detail::wait_in_stream(state_, point.state_); }

  /// As `record().wait()`, and a stream that had failed runs tasks again from here on.
  void synchronize() { detail::synchronize_stream(state_); }

 private:
  friend struct detail::stream_access;

  detail::stream_state* state_;
};

namespace detail {
struct stream_access {
  /// Returns what to pass to let_task_start(). Throws as stream::launch().
  template <class F>
  static task* hold(stream& in, F f) {
    F* source = &f;
    return hold_in_stream(in.state_, task_model<F, void, void>::ops, &source);
  }
};
}  // namespace detail

}  // namespace v1
}  // namespace parlane
