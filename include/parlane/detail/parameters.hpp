// Finds the parameters of a user's function that would cut their arguments short in silence.
//
// It tries the call with a probe that converts only to some kinds of number. The probe is in
// braces, so a parameter of type `auto` does not take it, and no template is instantiated with it.
#pragma once

#include <limits>
#include <parlane/index.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {
namespace detail {

[[noreturn]] PARLANE_API void refuse_narrow_body(index_t bound);

template <class Kind>
struct probe {
  template <class P, class = std::enable_if_t<std::is_arithmetic_v<P>>,
            class = std::enable_if_t<Kind::template includes<P>>>
  operator P() const;  // NOLINT(google-explicit-constructor)
};

template <int Digits, bool Signed = false>
struct with_digits {
  template <class P>
  static constexpr bool includes = std::numeric_limits<P>::digits >= Digits &&
                                   (!Signed || std::is_signed_v<P>);
};
using any_number = with_digits<0>;

/// A bool asks only whether its argument is zero, which is no sign of a mistake.
template <class Value>
struct as_wide_as {
  template <class P>
  static constexpr bool includes = std::is_same_v<P, bool> ||
                                   (sizeof(P) >= sizeof(Value) &&
                                    (std::is_integral_v<Value> || std::is_floating_point_v<P>));
};

/// The function inside a std::reference_wrapper, or else `F`.
template <class F, class = void>
struct unwrapped {
  using type = F;
};
template <class F>
struct unwrapped<
    F, std::enable_if_t<std::is_same_v<decltype(std::declval<F&>().get()), typename F::type&>>>
    : unwrapped<typename F::type> {};

struct last_resort {};

/// Adds an overload that wins only if all of `F`'s own would convert an argument.
template <class F>
struct with_last_resort : F {
  using F::operator();
  template <class... Any>
  last_resort operator()(Any&&...) const;
};

struct callable_base {
  void operator()();
};
template <class F>
struct beside_callable : F, callable_base {};

/// Whether a class has an operator(), whose name is then ambiguous beside another's.
template <class F, class = void>
inline constexpr bool has_call_operator = true;
template <class F>
inline constexpr bool has_call_operator<F, std::void_t<decltype(&beside_callable<F>::operator())>> =
    false;

/// Whether some overload of `F`, such as a generic one, takes the arguments as they are.
template <class F, class... Arguments>
constexpr bool takes_unconverted() noexcept {
  if constexpr (std::is_class_v<F> && !std::is_final_v<F>) {
    if constexpr (has_call_operator<F>) {
      using both = with_last_resort<F>;
      return std::is_invocable_v<both&, Arguments...> &&
             !std::is_invocable_r_v<last_resort, both&, Arguments...>;
    }
  }
  return false;
}

template <class... Types>
struct type_list {};

/// The parameter of `Function` that gets a `Value`, between arguments of the other types.
template <class Function, class Before, class Value, class After>
struct parameter;

template <class Function, class... Before, class Value, class... After>
struct parameter<Function, type_list<Before...>, Value, type_list<After...>> {
  using F = typename unwrapped<Function>::type;

  template <class Kind, class G = F>
  static auto try_call(int)
      -> decltype(static_cast<void>(std::declval<G&>()(std::declval<Before>()..., {probe<Kind>()},
                                                       std::declval<After>()...)),
                  std::true_type());
  template <class Kind>
  static std::false_type try_call(...);

  template <class Kind>
  static constexpr bool is = decltype(try_call<Kind>(0))::value;

  /// Whether it is a number, taken by value or as a constant, and not one of that kind.
  template <class Kind>
  static constexpr bool is_other_than() noexcept {
    if constexpr (is<any_number>) {
      if constexpr (!is<Kind>)
        return !takes_unconverted<std::remove_cv_t<F>, Before..., Value, After...>();
    }
    return false;
  }

  static constexpr bool is_narrow() noexcept {
    if constexpr (std::is_arithmetic_v<std::decay_t<Value>>) {
      return is_other_than<as_wide_as<std::decay_t<Value>>>();
    } else {
      return false;
    }
  }

  /// For an index: throws std::invalid_argument unless it can hold all from `begin` to `last`, in a
  /// range that ends at `end`.
  static void require_room([[maybe_unused]] index_t begin, [[maybe_unused]] index_t last,
                           [[maybe_unused]] index_t end) {
    if constexpr (is_other_than<with_digits<63, true>>()) {
      constexpr index_t largest = INT64_MAX >> (63 - digits<63, 53, 32, 31, 24, 16, 15, 8, 7, 1>());
      constexpr index_t smallest = is<with_digits<0, true>> ? -largest - 1 : 0;
      if (begin < smallest) refuse_narrow_body(begin);
      if (last > largest) refuse_narrow_body(end);
    }
  }

 private:
  template <int First, int... Fewer>
  static constexpr int digits() noexcept {
    if constexpr (sizeof...(Fewer) == 0 || is<with_digits<First>>) {
      return First;
    } else {
      return digits<Fewer...>();
    }
  }
};

/// Whether `f(left, right)` would cut a `Value` short on either side.
template <class F, class Value>
inline constexpr bool narrows_operands =
    parameter<F, type_list<>, Value, type_list<Value>>::is_narrow() ||
    parameter<F, type_list<Value>, Value, type_list<>>::is_narrow();

/// Throws std::invalid_argument unless `f(before..., b, e, after...)` can take the bounds of each
/// chunk of [begin, end).
template <class F, class... Before, class... After>
PARLANE_DETAIL_INLINE void check_bounds(index_t begin, index_t end,
                                        type_list<Before...> /*unused*/ = {},
                                        type_list<After...> /*unused*/ = {}) {
  if (begin >= end) return;
  parameter<F, type_list<Before...>, index_t, type_list<index_t, After...>>::require_room(
      begin, end - 1, end);
  parameter<F, type_list<Before..., index_t>, index_t, type_list<After...>>::require_room(begin,
                                                                                          end, end);
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
