#pragma once

#include <array>
#include <cmath>

#include "jetpinn/derivative.hpp"
#include "jetpinn/detail/portability.hpp"

// `Scalar` is a float, a SIMD batch or a ceres::Jet, and `Real` the float type inside it.
namespace jetpinn::jets {

template <class Scalar>
struct Tangent {
  Scalar value;
  Scalar slope;
};

/// Element k is the kth derivative. The transposed pass needs one more than the highest order.
template <class Scalar>
using ActivationDerivatives = std::array<Scalar, max_order + 2>;

template <class Real, class Scalar>
JETPINN_KERNEL_FUNCTION Tangent<Scalar> tangent_of_tanh(const Scalar& value) {
  return {value, Scalar(Real(1)) - value * value};
}

/// The costly half of an activation. All its higher derivatives are polynomials in these two.
template <class Real, class Scalar>
JETPINN_KERNEL_FUNCTION Tangent<Scalar> tangent(Activation activation, const Scalar& z) {
  using std::cos, std::exp, std::fmin, std::sin, std::tanh;
  const Scalar one(Real(1));
  switch (activation) {
    case Activation::tanh:
      return tangent_of_tanh<Real, Scalar>(tanh(z));
    case Activation::sin:
      return {sin(z), cos(z)};
    case Activation::sigmoid: {
      // The limit keeps exp within range where the result has long been saturated.
      const Scalar value = one / (one + exp(fmin(-z, Scalar(Real(80)))));
      return {value, value - value * value};
    }
    case Activation::exp: {
      const Scalar value = exp(z);
      return {value, value};
    }
    case Activation::identity:
      break;
  }
  return {z, one};
}

template <class Real, class Scalar>
JETPINN_KERNEL_FUNCTION ActivationDerivatives<Scalar> derivatives(Activation activation,
                                                                  const Tangent<Scalar>& at) {
  const auto number = [](int value) { return Scalar(static_cast<Real>(value)); };
  const auto& [f, s] = at;
  switch (activation) {
    case Activation::tanh: {
      const Scalar second = number(-2) * f * s;
      return {f,
              s,
              second,
              s * (number(4) - number(6) * s),
              second * (number(4) - number(12) * s),
              s * (number(16) + s * (number(120) * s - number(120)))};
    }
    case Activation::sin:
      return {f, s, -f, -s, f, s};
    case Activation::sigmoid: {
      const Scalar second = s * (number(1) - number(2) * f);
      return {f,
              s,
              second,
              s * (number(1) - number(6) * s),
              second * (number(1) - number(12) * s),
              s * (number(1) + s * (number(120) * s - number(30)))};
    }
    case Activation::exp:
      return {f, f, f, f, f, f};
    case Activation::identity:
      break;
  }
  return {f, s, number(0), number(0), number(0), number(0)};
}

}  // namespace jetpinn::jets
