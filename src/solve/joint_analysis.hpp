#pragma once

#include "problem/discretize.hpp"
#include "solve/fit.hpp"

namespace jetpinn::solver {

/// A joint fit thins each table of readings to this many rows.
inline constexpr std::ptrdiff_t most_joint_readings = 32768;

struct JointAnalysis {
  Fit fit;
  /// The weight that gives the smoothness priors their stated strength beside the present noise.
  double prior_weight = 0;
};

/// Error bars from the whole loss, linearised on fresh points: the unknowns' by eliminating the
/// weights, and the fields' from refits to perturbed rows. Without `complete`, it only estimates
/// the noise.
JointAnalysis analyse_jointly(const Problem& problem, const problem::Sampling& sampling,
                              problem::Weights weights, bool complete, Piece piece);

}  // namespace jetpinn::solver
