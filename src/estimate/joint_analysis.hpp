#pragma once

#include "statistics/fit.hpp"
#include "training/discretize.hpp"

namespace jetpinn::estimate {

/// The fit of a model whose weights and unknowns were sought together, from the whole loss
/// linearised on fresh points: the unknowns' error bars by eliminating the weights, and the fields'
/// from refits to perturbed rows.
statistics::Fit analyse_jointly(const Problem& problem, const loss::Model& model,
                                const training::Sampling& sampling, training::Weights weights);

/// The weight that gives the smoothness priors their stated strength beside the present noise.
double prior_weight(const Problem& problem, const loss::Model& model,
                    const training::Sampling& sampling, training::Weights weights);

}  // namespace jetpinn::estimate
