#pragma once

#include <vector>

#include "jetpinn/problem.hpp"
#include "training/discretize.hpp"
#include "training/optimizers.hpp"

namespace jetpinn::training {

/// A little Adam and L-BFGS, then Gauss-Newton.
std::vector<Stage> default_stages();
/// The options' own, or else the default ones.
std::vector<Stage> stages_of(const Options& options);

/// A fresh model, scaled to the problem if the options say so.
loss::Model initial_model(const Problem& problem, const Options& options,
                          const std::vector<double>& start, int level, std::uint64_t seed);

/// The composite loss's terms, scaled or plain as the options say.
std::vector<loss::LossTerm> training_terms(const Problem& problem, const loss::Model& model,
                                           const Options& options, const Sampling& sampling,
                                           Weights weights);

/// Fits weights and unknowns together. The physics starts light, so that the fields first follow
/// the readings and the unknowns then follow the fields; the last stage raises its weight in steps.
void train(Optimizers& optimizers, const Problem& problem, const std::vector<Stage>& stages,
           const Sampling& sampling, loss::Model& model);

/// The stages of `train` before the last. Ahead of Gauss-Newton, those without a count are brief.
void warm_up(Optimizers& optimizers, const Problem& problem, const std::vector<Stage>& stages,
             const Sampling& sampling, loss::Model& model);

}  // namespace jetpinn::training
