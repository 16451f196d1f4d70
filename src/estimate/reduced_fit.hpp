#pragma once

#include <cmath>
#include <functional>
#include <limits>

#include "forward/record.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

using statistics::Fit;

/// Where the noise hides the solver's error, the fields may miss the tolerance by this factor.
inline constexpr double hidden_error_allowance = 10;

struct ReducedFitOptions {
  /// The solver's first goal. It is refined as far as the readings' noise calls for, down to the
  /// second.
  double first_goal = 0;
  double finest_goal = 0;
  /// The largest error of the fields that counts as converged.
  double tolerance = 0;
  /// Take a step back if it makes the fit worse. That needs a solver which finishes each solve.
  bool backtracks = true;
  /// The longest step in any parameter. With backtracking, it is doubled while it holds good.
  double longest_step = 1;
  int most_rounds = 200;
  /// With more free modes than this, the readings have to fix a whole function, and the fit ends.
  Index most_modes = std::numeric_limits<Index>::max();
  /// Each step is an iteration, where the solver has none of its own.
  bool records_steps = false;
  /// In standard errors: a step that is not worth taking. While the steps shrink fast, they go on
  /// down to the second.
  double negligible_step = 0.02;
  double polished_step = HUGE_VAL;
  const statistics::Frame* frame = nullptr;
  /// If set: whether a fit is as good as settled, and whether it is not worth going on from.
  std::function<bool(const Fit&)> has_arrived{};
  std::function<bool(const Fit&)> is_futile{};
};

/// Classical least squares: solve the physics, take a Gauss-Newton step on the readings and on any
/// surplus conditions, and repeat. Unlike a penalty, that leaves no bias in the unknowns.
Fit fit_reduced(const Problem& problem, forward::Solver& solver, const ReducedFitOptions& options,
                forward::Record& record);

}  // namespace jetpinn::estimate
