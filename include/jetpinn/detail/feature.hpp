#pragma once

#include <array>
#include <cmath>
#include <complex>

#include "jetpinn/detail/portability.hpp"
#include "jetpinn/network.hpp"

// The jets of a network's inputs, in closed form. `Scalar` is a double or a SIMD batch of them.
namespace jetpinn::network {

/// A channel of a feature is the real part of Σ weights[k] · f⁽ᵏ⁾.
using OrderWeights = std::array<std::complex<double>, max_order + 1>;

JETPINN_KERNEL_FUNCTION double select(bool condition, double chosen, double otherwise) {
  return condition ? chosen : otherwise;
}

/// A feature's function and its derivatives at a point.
template <class Scalar>
class FeatureSeries {
 public:
  JETPINN_KERNEL_FUNCTION FeatureSeries(const Feature& feature, const Scalar* point, int dimension,
                                        int order)
      : order_(order) {
    Complex w{Scalar(feature.shift.real()), Scalar(feature.shift.imag())};
    bool is_real = feature.shift.imag() == 0;
    for (int axis = 0; axis < dimension; ++axis) {
      w.real += feature.gradient[axis].real() * point[axis];
      w.imag += feature.gradient[axis].imag() * point[axis];
      is_real = is_real && feature.gradient[axis].imag() == 0;
    }
    if (feature.function == Feature::Function::identity) {
      f_[0] = w;
      f_[1] = {Scalar(1.0), Scalar(0.0)};
      order_ = 1;
    } else if (feature.function == Feature::Function::exp) {
      f_[0] = is_real ? Complex{limited_exp(w.real), Scalar(0.0)} : exponential(w);
      for (int k = 0; k < order; ++k) f_[k + 1] = f_[0];
    } else {
      expand_singular(feature, w);
    }
  }

  [[nodiscard]] JETPINN_KERNEL_FUNCTION Scalar channel(int index,
                                                       const OrderWeights& weights) const {
    Scalar sum(0.0);
    for (int k = index == 0 ? 0 : 1; k <= (index == 0 ? 0 : order_); ++k) {
      sum += weights[k].real() * f_[k].real - weights[k].imag() * f_[k].imag;
    }
    return sum;
  }

 private:
  /// std::complex takes no SIMD batch, and has no arithmetic on a GPU.
  struct Complex {
    Scalar real;
    Scalar imag;
  };

  /// The result is 0 or infinite by these limits; far beyond them, a SIMD exp overflows an integer.
  JETPINN_KERNEL_FUNCTION static Scalar limited_exp(const Scalar& x) {
    using std::exp, std::fmax, std::fmin;
    return exp(fmax(fmin(x, Scalar(800.0)), Scalar(-800.0)));
  }

  JETPINN_KERNEL_FUNCTION static Complex exponential(const Complex& w) {
    using std::cos, std::sin;
    const Scalar size = limited_exp(w.real);
    return {size * cos(w.imag), size * sin(w.imag)};
  }

  /// At the singular point itself there is no limit to give, so the feature is 0.
  JETPINN_KERNEL_FUNCTION void expand_singular(const Feature& feature, const Complex& w) {
    using std::atan2, std::log;
    const Scalar zero(0.0);
    const Scalar squared = w.real * w.real + w.imag * w.imag;
    const auto regular = squared > 1e-24;
    const Scalar inverse = select(regular, 1.0 / squared, zero);
    const Complex reciprocal{w.real * inverse, -w.imag * inverse};
    const bool is_log = feature.function == Feature::Function::log;
    const double exponent = is_log ? 0 : feature.exponent;
    f_[0] = reciprocal;
    if (exponent != -1) {
      // Each part of a logarithm costs as much as the rest of the feature.
      Complex f{is_log && feature.factor.real() == 0 ? zero : log(squared) * 0.5,
                is_log && feature.factor.imag() == 0 ? zero : atan2(w.imag, w.real)};
      if (!is_log) f = exponential({exponent * f.real, exponent * f.imag});
      f_[0] = {select(regular, f.real, zero), select(regular, f.imag, zero)};
    }
    for (int k = 0; k < order_; ++k) {
      const auto& [real, imag] = f_[k];
      f_[k + 1] = is_log && k == 0
                      ? reciprocal
                      : Complex{(real * reciprocal.real - imag * reciprocal.imag) * (exponent - k),
                                (real * reciprocal.imag + imag * reciprocal.real) * (exponent - k)};
    }
  }

  std::array<Complex, max_order + 1> f_;
  int order_;
};

}  // namespace jetpinn::network
