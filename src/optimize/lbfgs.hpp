#pragma once

#include <limits>

#include "optimize/objective.hpp"

namespace jetpinn::optimize {

struct LbfgsSettings {
  int iterations = 2000;
  int evaluations = std::numeric_limits<int>::max();
  int history = 50;
  /// On the gradient's largest component.
  double gradient_tolerance = 0;
};

/// Ceres's L-BFGS with a strong Wolfe search.
Outcome lbfgs(Objective& objective, const LbfgsSettings& settings, double* x,
              const Monitor& monitor);

}  // namespace jetpinn::optimize
