#pragma once

#include <optional>

#include "solve/fit.hpp"
#include "solve/session.hpp"

namespace jetpinn::solver {

/// A soft penalty biases the unknowns, so the last steps are classical: solve the physics, then
/// take a Gauss-Newton step on the readings alone. Gives nothing if readings have to fix a whole
/// function.
std::optional<Fit> refine(Session& session, const Problem& problem, problem::Model model,
                          bool trained);

}  // namespace jetpinn::solver
