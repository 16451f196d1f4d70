#pragma once

#include <memory>

#include "jetpinn/detail/rule.hpp"
#include "network/network.hpp"
#include "simd/batch.hpp"

namespace jetpinn::network {

using simd::PaddedMatrix;

/// Gets a hidden layer's adjoints without running any layer backwards. It seeds the layer's biases
/// with ceres::Jet and carries them to the outputs through the same Taylor code. As functions of x,
/// ∂u/∂W_ij = (∂u/∂b_j)·a_i, so a direction for each neuron is enough for all its weights.
template <class Real>
class ForwardMode {
 public:
  explicit ForwardMode(const Network& network);
  ~ForwardMode();
  ForwardMode(const ForwardMode&) = delete;
  ForwardMode& operator=(const ForwardMode&) = delete;

  void load(const double* parameters);
  /// `inputs` are those of `layer`, and `output_adjoints` belong to the last layer's z.
  void adjoints(const jets::Rule& rule, int layer, int points, const PaddedMatrix<Real>& inputs,
                const PaddedMatrix<Real>& output_adjoints, PaddedMatrix<Real>& result);

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace jetpinn::network
