#pragma once

#include "jetpinn/problem.hpp"
#include "loss/loss_term.hpp"
#include "loss/model.hpp"

namespace jetpinn::training {

/// Scales a placed term so that its rows are of order one where the fields are wrong by their own
/// size, and so that neither a shrinking unknown nor a shrinking positive field can make them
/// small. `guard` is `Weights::guard`.
void normalize(const Problem& problem, const Term& term, const loss::Model& model,
               std::optional<double> guard, loss::LossTerm& placed);

}  // namespace jetpinn::training
