#pragma once

#include <array>
#include <complex>
#include <vector>

#include "jetpinn/network.hpp"
#include "jets/plan.hpp"

namespace jetpinn::network {

/// The jets of a network's inputs, in closed form.
class FeatureJets {
 public:
  FeatureJets(std::vector<Feature> features, const jets::Plan& plan);

  /// Writes feature f's channel c at point p to `rows[(p * channels + c) * stride + f]`.
  template <class Real>
  void evaluate(const double* points, int count, int dimension, Real* rows, int stride) const;

 private:
  /// A channel of a feature is the real part of Σ weights[k] · f⁽ᵏ⁾.
  using OrderWeights = std::array<std::complex<double>, max_order + 1>;

  std::vector<Feature> features_;
  int channels_;
  int order_ = 0;
  std::vector<OrderWeights> weights_;
};

}  // namespace jetpinn::network
