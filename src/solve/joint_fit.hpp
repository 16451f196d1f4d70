#pragma once

#include "solve/fit.hpp"
#include "solve/session.hpp"

namespace jetpinn::solver {

/// For problems in which the readings fix a whole function: a missing boundary, an unknown
/// coefficient, a flow without conditions. The physics alone has no single solution there, so
/// weights and unknowns stay in one fit, on wider and wider networks until the answer stops moving.
Fit fit_jointly(Session& session, const Problem& problem, problem::Model model);

}  // namespace jetpinn::solver
