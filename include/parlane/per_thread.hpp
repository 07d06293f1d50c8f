#pragma once

#include <cstdint>
#include <functional>
#include <new>
#include <parlane/detail/storage.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

/// Comes before a thread's value. Other threads read it on the way to their own.
struct thread_node {
  std::uint64_t key = 0;
  thread_node* below[8] = {};
};

/// A node for each thread that has added one. All but clear() may be called at once.
class thread_table {
 public:
  using visitor = void (*)(thread_node& node, void* context);

  /// The calling thread's node, or null. Throws std::bad_alloc.
  [[nodiscard]] PARLANE_API PARLANE_DETAIL_HOT_CALL thread_node* find() const;
  /// After find(): the calling thread's node, which is `fresh` if it had none.
  PARLANE_API thread_node& add(thread_node& fresh) noexcept;
  PARLANE_API void each(visitor visit, void* context) const;
  /// Empties the table, and then calls `destroy` on what it held.
  PARLANE_API void clear(visitor destroy) noexcept;

 private:
  thread_node* root_ = nullptr;
};

[[noreturn]] PARLANE_API void refuse_without_exemplar();

/// Room for a `T` that may never be made, and so is on the heap unless it is small.
template <class T, bool = (sizeof(T) > 64)>
class exemplar_room {
 public:
  void make(const T& value) { ::new (static_cast<void*>(bytes_)) T(value); }
  [[nodiscard]] const T& get() const noexcept {
    return *std::launder(reinterpret_cast<const T*>(bytes_));
  }
  void destroy() noexcept { get().~T(); }

 private:
  alignas(T) unsigned char bytes_[sizeof(T)] = {};
};

template <class T>
class exemplar_room<T, true> {
 public:
  void make(const T& value) { value_ = new T(value); }
  [[nodiscard]] const T& get() const noexcept { return *value_; }
  void destroy() noexcept { delete value_; }

 private:
  const T* value_ = nullptr;
};

}  // namespace detail

/// One `T` for each thread that asks for one, on cache lines of its own, from any loop, scope, task
/// or plain thread. A value never moves. When its thread ends, it passes as it is to a later one.
template <class T>
class per_thread {
 public:
  /// Values start as `T()`. It allocates nothing, and a static one is ready before any code runs.
  constexpr per_thread() noexcept = default;

  /// Values start as copies of a copy of `exemplar`. Throws std::bad_alloc and what copying throws.
  explicit per_thread(const T& exemplar) : copy_exemplar_(&copy_of) { exemplar_.make(exemplar); }

  /// Refuses oneTBB's initialising function, which would become an exemplar of `true` for a bool.
  template <class Make,
            class = std::enable_if_t<std::is_invocable_r_v<T, Make&> &&
                                     (std::is_same_v<T, bool> || !std::is_convertible_v<Make, T>)>>
  explicit per_thread(Make) {
    static_assert(sizeof(Make) == 0,
                  "parlane: per_thread takes an exemplar; pass a function to local(make)");
  }

  per_thread(const per_thread&) = delete;
  per_thread& operator=(const per_thread&) = delete;
  ~per_thread() {
    clear();
    if (copy_exemplar_ != nullptr) exemplar_.destroy();
  }

  /// The calling thread's value, which is `make()` if it had none. The reference is valid until
  /// clear(). If `make` itself gives the thread a value here, that one stays. Throws std::bad_alloc
  /// and what `make` throws.
  template <class Make>
  T& local(Make&& make) {
    detail::thread_node* const found = table_.find();
    return found != nullptr ? value_of(*found) : add(new node(make));
  }

  /// The same, with the exemplar or `T()` as the first value. Throws std::logic_error if it needs
  /// one and there is neither.
  T& local() {
    detail::thread_node* const found = table_.find();
    return found != nullptr ? value_of(*found) : add_default();
  }

  /// Calls `visit(value)` on this thread for each value made so far, in no particular order.
  /// Other threads may call local() meanwhile, but nothing guards the values themselves.
  template <class Visit>
  void for_each(Visit&& visit) {
    each_value([&](T& value) { std::invoke(visit, value); });
  }

  /// The same, for reading.
  template <class Visit>
  void for_each(Visit&& visit) const {
    each_value([&](const T& value) { std::invoke(visit, value); });
  }

  /// Counts the values made so far.
  [[nodiscard]] int size() const noexcept {
    int made = 0;
    each_value([&](const T&) { ++made; });
    return made;
  }

  /// Destroys all values, and keeps the exemplar. No other thread may be using the object.
  void clear() noexcept {
    table_.clear([](detail::thread_node& each, void*) { delete static_cast<node*>(&each); });
  }

 private:
  struct node : detail::thread_node {
    template <class Make>
    explicit node(Make& make) : value(make()) {}
    alignas(detail::apart<T>) T value;
  };

  static T& value_of(detail::thread_node& each) noexcept { return static_cast<node&>(each).value; }

  static node* copy_of(const per_thread& self) {
    const auto copy = [&]() -> const T& { return self.exemplar_.get(); };
    return new node(copy);
  }

  T& add(node* fresh) noexcept {
    detail::thread_node& kept = table_.add(*fresh);
    if (&kept != fresh) delete fresh;
    return value_of(kept);
  }

  PARLANE_DETAIL_NOINLINE T& add_default() {
    if (copy_exemplar_ != nullptr) return add(copy_exemplar_(*this));
    if constexpr (std::is_default_constructible_v<T>) {
      const auto make = [] { return T(); };
      return add(new node(make));
    } else {
      detail::refuse_without_exemplar();
    }
  }

  template <class Visit>
  void each_value(Visit visit) const {
    const auto call = [](detail::thread_node& each, void* context) {
      (*static_cast<Visit*>(context))(value_of(each));
    };
    table_.each(call, &visit);
  }

  detail::thread_table table_;
  /// Null without an exemplar. A pointer, so that only the types that have one need be copyable.
  node* (*copy_exemplar_)(const per_thread&) = nullptr;
  detail::exemplar_room<T> exemplar_;
};

}  // namespace v1
}  // namespace parlane
