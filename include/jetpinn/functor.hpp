#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <ceres/jet.h>

#include "jetpinn/error.hpp"
#include "jetpinn/formula.hpp"
#include "jetpinn/smooth.hpp"

namespace jetpinn {
namespace detail {

template <class Handle>
inline constexpr bool is_constant =
    std::is_same_v<Handle, Coordinate> || std::is_same_v<Handle, Normal> ||
    std::is_same_v<Handle, Smoothing>;

/// Evaluates a functor on ceres::Jet. The jets stay on the caller's side of the library's boundary,
/// since their layout depends on compiler flags.
template <class Functor, class... Handles>
struct FunctorKernel {
  static constexpr int inputs = sizeof...(Handles);
  using Jet = ceres::Jet<double, inputs>;

  Functor functor;

  template <class Handle>
  static auto seed(const double* arguments, int index) {
    if constexpr (is_constant<Handle>) {
      return arguments[index];
    } else {
      return Jet(arguments[index], index);
    }
  }

  template <int... Index>
  auto call(const double* arguments, std::integer_sequence<int, Index...> /*all*/) const {
    auto result = functor(seed<Handles>(arguments, Index)...);
    if constexpr (std::is_constructible_v<Jet, decltype(result)>) {
      return std::array<Jet, 1>{Jet(result)};
    } else {
      return result;
    }
  }

  auto call(const double* arguments) const {
    return call(arguments, std::make_integer_sequence<int, inputs>());
  }

  void operator()(int count, const double* arguments, double* outputs, double* partials) const {
    for (int point = 0; point < count; ++point, arguments += inputs) {
      for (const Jet& output : call(arguments)) {
        *outputs++ = output.a;
        for (int i = 0; i < inputs; ++i) *partials++ = output.v[i];
      }
    }
  }
};

}  // namespace detail

/// A formula from a functor that is generic in its scalar, and the handles that it reads:
///
///     formula([](auto E, auto y4, double x) { return E * y4 + x; }, E, y.d(x, 4), x)
///
/// Fields, unknowns and formulas arrive as ceres::Jet, so write 2.0 rather than 2, and call sqrt
/// and the like without std::. Coordinates, normals and smoothings arrive as double. Return one
/// value, or a std::array of them.
template <class Functor, class... Handles>
Formula formula(Functor functor, const Handles&... handles) {
  using Kernel = detail::FunctorKernel<Functor, Handles...>;
  constexpr int outputs = std::tuple_size_v<decltype(std::declval<Kernel>().call(nullptr))>;
  Formula inner(std::vector<Formula>{Formula(handles)...});
  if (inner.outputs() != Kernel::inputs) {
    throw InputError("a formula that a functor reads must have a single output");
  }
  return {inner, outputs, Kernel{std::move(functor)}};
}

}  // namespace jetpinn
