#pragma once

#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// The part S = Σ r·∇²r of the deviance's curvature that Gauss-Newton leaves out, as the steps have
/// shown it. Where the residuals are large and the sensitivities nearly dependent, S is most of the
/// curvature, and steps without it zigzag for hundreds of rounds.
class ResidualCurvature {
 public:
  /// From a step between two fits, whether or not it is kept.
  void learn(const statistics::Fit& from, const statistics::Fit& to);
  /// The fit's steps, allowing for it.
  [[nodiscard]] statistics::BoundedStep steps_of(const statistics::Fit& fit) const;

 private:
  /// In the unknowns' own units. It is positive semidefinite, or empty.
  Matrix matrix_;
};

}  // namespace jetpinn::estimate
