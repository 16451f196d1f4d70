#pragma once

#include "optimize/objective.hpp"

namespace jetpinn::optimize {

struct MarquardtSettings {
  int iterations = 100;
  /// Only this many leading parameters move.
  Index columns = 0;
  double target_loss = 0;
  /// Stops when three iterations together lower the loss by less than this share.
  double least_progress = 1e-3;
  /// Set it where the loss has a floor that small eigenvalues cannot lower: float32 then lasts
  /// longer.
  bool has_floor = false;
};

/// Levenberg-Marquardt with curved steps. `damping` is relative to the trace of JᵀJ; a run
/// leaves in it the value that the next run on a similar problem should start from.
Outcome levenberg_marquardt(LeastSquares& problem, const MarquardtSettings& settings, double* x,
                            double& damping, const Monitor& monitor);

/// For parameters that are random, and for ones that are already close.
inline constexpr double first_damping = 1e-4;
inline constexpr double close_damping = 1e-8;

}  // namespace jetpinn::optimize
