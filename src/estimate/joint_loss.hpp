#pragma once

#include <vector>

#include "linalg/index.hpp"
#include "training/discretize.hpp"

namespace jetpinn::estimate {

/// The terms of a joint fit: those of the problem, in order and with every reading, then one for
/// each prior on an unknown. Where anything is known of the noise, the readings' rows are weighted
/// for it at the model's present fit, as in iteratively reweighted least squares.
struct JointLoss {
  JointLoss(const Problem& problem, const loss::Model& model, training::Sampling sampling,
            training::Weights weights);

  std::vector<loss::LossTerm> terms;
  /// For each output of each observation, and for each prior: the scale of a row of its
  /// `statistics::Series`.
  std::vector<std::vector<double>> series_scales;
};

/// The value about which a reading's noise is worked out. A model that is still far off may be
/// negative where the noise's model needs a positive mean.
double usable_mean(const Term& observation, Index reading, double fitted);

}  // namespace jetpinn::estimate
