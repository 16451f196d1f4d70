#pragma once

#include <vector>

#include "jetpinn/problem.hpp"
#include "problem/discretize.hpp"
#include "solve/session.hpp"

namespace jetpinn::solver {

/// A fresh model, scaled to the problem if the options say so.
problem::Model initial_model(const Problem& problem, const Options& options,
                             const std::vector<double>& start, int level, std::uint64_t seed);

/// The composite loss's terms, scaled or plain as the options say.
std::vector<problem::LossTerm> training_terms(const Problem& problem, const problem::Model& model,
                                              const Options& options,
                                              const problem::Sampling& sampling,
                                              problem::Weights weights);

/// Fits weights and unknowns together. The physics starts light, so that the fields first follow
/// the readings and the unknowns then follow the fields; the last stage raises its weight in steps.
void train(Session& session, const Problem& problem, const std::vector<Stage>& stages,
           const problem::Sampling& sampling, problem::Model& model);

/// The stages of `train` before the last. Ahead of Gauss-Newton, those without a count are brief.
void warm_up(Session& session, const Problem& problem, const std::vector<Stage>& stages,
             const problem::Sampling& sampling, problem::Model& model);

}  // namespace jetpinn::solver
