#pragma once

#include <string>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"

namespace jetpinn::benchmarks {

/// One of the problems of peers/step_times.py.
struct StepShape {
  /// The kind of residual, then optionally a dash and a variant.
  std::string name;
  std::vector<int> layers;
  int points = 0;
  Activation activation = Activation::tanh;

  [[nodiscard]] Problem problem() const;
  [[nodiscard]] Options options(Precision precision) const;
};

std::vector<StepShape> step_shapes();

/// Coordinates on [0, 1] and fields for a network of these layers.
Problem declarations(const std::vector<int>& layers);

/// The peers' closed forms.
std::vector<double> peer_weights(const std::vector<int>& layers);
Points peer_points(int dimension, int count);

}  // namespace jetpinn::benchmarks
