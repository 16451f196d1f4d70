#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "jetpinn/derivative.hpp"

namespace jetpinn {

/// One input of a network: the real part of factor · f(shift + Σ gradient[axis] · x[axis]). Complex
/// numbers let one form cover scaled coordinates, waves, and angles and distances about a point.
struct Feature {
  enum class Function : std::uint8_t { identity, exp, log, power };

  Function function = Function::identity;
  std::array<std::complex<double>, max_coordinates> gradient{};
  std::complex<double> shift = 0;
  std::complex<double> factor = 1;
  /// Of `Function::power`.
  double exponent = 1;

  /// The coordinate, with [lower, upper] mapped to [−1, 1].
  static Feature scaled(int axis, double lower, double upper);
  /// sin(frequency · x + phase)
  static Feature sine(int axis, double frequency, double phase = 0);
};

enum class Initialization : std::uint8_t {
  spread,          ///< Glorot, with the first layer's transitions spread over the inputs' range
  fan_in_uniform,  ///< weights and biases from ±1/√fan_in, as in PyTorch
  glorot_normal,   ///< zero biases
  glorot_uniform,  ///< zero biases
};

struct NetworkOptions {
  /// Widths of the hidden layers. Left empty, they are chosen, and grow when the checks fail.
  std::vector<int> hidden{};
  /// `sin` can suit oscillating fields.
  Activation activation = Activation::tanh;
  /// `sigmoid` keeps every field of the network in (0, 1), and `exp` keeps it positive.
  Activation output = Activation::identity;
  Initialization initialization = Initialization::spread;
  /// Left empty, the inputs come from the domain.
  std::vector<Feature> features{};
  /// Added straight to the outputs, with trained coefficients: for a singularity of known form.
  std::vector<Feature> bypass{};
};

enum class GradientMode : std::uint8_t {
  adjoint,  ///< the closed-form transpose of each layer: about three forward passes
  forward,  ///< ceres::Jet through the whole network, one direction a neuron: for cross-checks
};

}  // namespace jetpinn
