#pragma once

#include <cmath>

#include "expression/graph.hpp"
#include "jetpinn/smooth.hpp"

namespace jetpinn::expression {

inline double value_of(double number) {
  return number;
}
template <class Dual>
double value_of(const Dual& dual) {
  return dual.a;
}

/// Calls `visit` with the operation as a function of two scalars, so that a loop over points holds
/// no switch.
template <class Scalar, class Visit>
void with_operation(Op op, Visit visit) {
  using std::abs, std::acos, std::asin, std::atan, std::atan2, std::cos, std::cosh, std::erf,
      std::erfc, std::exp, std::log, std::pow, std::sin, std::sinh, std::sqrt, std::tan, std::tanh;
  using S = const Scalar&;
  // At 0 a root's slope is infinite, which would turn even partials that are zero into NaN.
  const auto is_zero = [](S a) { return value_of(a) == 0; };
  const auto sign = [](S a) { return std::copysign(value_of(a) != 0 ? 1.0 : 0.0, value_of(a)); };
  // Zero wins against what is not finite, so that a step can guard a root, and a steep logistic
  // curve has a value where its exponential overflows.
  const auto times = [=](S a, S b) {
    const Scalar product = a * b;
    return std::isnan(value_of(product)) && (is_zero(a) || is_zero(b)) ? Scalar(0.0) : product;
  };
  const auto over = [](S a, S b) {
    return std::isinf(value_of(b)) && std::isfinite(value_of(a)) ? Scalar(0.0) : a / b;
  };
  // clang-format off
  switch (op) {
    case Op::add: return visit([](S a, S b) { return a + b; });
    case Op::subtract: return visit([](S a, S b) { return a - b; });
    case Op::multiply: return visit(times);
    case Op::divide: return visit(over);
    case Op::power: return visit([=](S a, S b) { return is_zero(a) && value_of(b) > 0 ? Scalar(0.0) : pow(a, b); });
    case Op::odd_power: return visit([=](S a, S b) { return is_zero(a) ? Scalar(0.0) : sign(a) * pow(abs(a), b); });
    case Op::smooth_sqrt: return visit([](S a, S b) { return smooth_sqrt(a, std::abs(value_of(b)) + 1e-100); });
    case Op::min: return visit([](S a, S b) { return value_of(b) < value_of(a) ? b : a; });
    case Op::max: return visit([](S a, S b) { return value_of(b) > value_of(a) ? b : a; });
    case Op::atan2: return visit([=](S a, S b) { return is_zero(a) && is_zero(b) ? Scalar(0.0) : atan2(a, b); });
    case Op::sin: return visit([](S a, S) { return sin(a); });
    case Op::cos: return visit([](S a, S) { return cos(a); });
    case Op::tan: return visit([](S a, S) { return tan(a); });
    case Op::asin: return visit([](S a, S) { return asin(a); });
    case Op::acos: return visit([](S a, S) { return acos(a); });
    case Op::atan: return visit([](S a, S) { return atan(a); });
    case Op::exp: return visit([](S a, S) { return exp(a); });
    case Op::log: return visit([](S a, S) { return log(a); });
    case Op::sqrt: return visit([=](S a, S) { return is_zero(a) ? Scalar(0.0) : sqrt(a); });
    case Op::tanh: return visit([](S a, S) { return tanh(a); });
    case Op::sinh: return visit([](S a, S) { return sinh(a); });
    case Op::cosh: return visit([](S a, S) { return cosh(a); });
    case Op::erf: return visit([](S a, S) { return erf(a); });
    case Op::erfc: return visit([](S a, S) { return erfc(a); });
    case Op::abs: return visit([](S a, S) { return abs(a); });
    case Op::sign: return visit([=](S a, S) { return Scalar(sign(a)); });
    case Op::step: return visit([](S a, S) { return Scalar(value_of(a) >= 0 ? 1.0 : 0.0); });
    case Op::floor: return visit([](S a, S) { return Scalar(std::floor(value_of(a))); });
    case Op::delta: return visit([](S, S) { return Scalar(0.0); });
    case Op::derivative: return visit([](S a, S) { return a; });
    case Op::number: case Op::argument: case Op::input: return;
  }
  // clang-format on
}

}  // namespace jetpinn::expression
