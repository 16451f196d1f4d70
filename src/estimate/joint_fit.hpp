#pragma once

#include "statistics/fit.hpp"
#include "training/optimizers.hpp"

namespace jetpinn::estimate {

/// For problems in which the readings fix a whole function: a missing boundary, an unknown
/// coefficient, a flow without conditions. The physics alone has no single solution there, so
/// weights and unknowns stay in one fit, on wider and wider networks until the answer stops moving.
statistics::Fit fit_jointly(training::Optimizers& optimizers, const Problem& problem,
                            loss::Model model);

}  // namespace jetpinn::estimate
