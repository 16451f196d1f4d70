#pragma once

#include <vector>

#include "solve/fit.hpp"
#include "solve/session.hpp"

namespace jetpinn::solver {

/// Tries several starts, and larger networks while the checks fail. The first fit is the answer,
/// and any others are different optima that fit about as well. `stages` ends with Gauss-Newton.
std::vector<Fit> search(Session& session, const Problem& problem, const std::vector<Stage>& stages);

}  // namespace jetpinn::solver
