#pragma once

#include <vector>

#include "jetpinn/detail/feature.hpp"
#include "jets/plan.hpp"

namespace jetpinn::network {

/// The jets of a list of features, for one plan.
class FeatureJets {
 public:
  FeatureJets(std::vector<Feature> features, const jets::Plan& plan);

  /// Writes feature f's channel c at point p to `rows[(p * channels + c) * stride + f]`.
  template <class Real>
  void evaluate(const double* points, int count, int dimension, Real* rows, int stride) const;

  [[nodiscard]] int order() const { return order_; }
  /// Each channel of the first feature, then of the next.
  [[nodiscard]] const std::vector<OrderWeights>& weights() const { return weights_; }

 private:
  std::vector<Feature> features_;
  int channels_;
  int order_ = 0;
  std::vector<OrderWeights> weights_;
};

}  // namespace jetpinn::network
