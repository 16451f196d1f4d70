#pragma once

#include "jetpinn/problem.hpp"
#include "problem/loss_term.hpp"
#include "problem/model.hpp"

namespace jetpinn::problem {

/// Scales a placed term so that its rows are of order one where the fields are wrong by their own
/// size, and so that neither a shrinking unknown nor a shrinking positive field can make them
/// small. `guard` is `Weights::guard`.
void normalize(const Problem& problem, const Term& term, const Model& model,
               std::optional<double> guard, LossTerm& placed);

}  // namespace jetpinn::problem
