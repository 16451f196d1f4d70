#pragma once

#include <vector>

#include "jetpinn/summary.hpp"
#include "solve/fit.hpp"

namespace jetpinn::solver {

/// For each field, where one more reading would shrink the unknowns' confidence region most. The
/// most useful field comes first.
std::vector<Advice> advise(const Problem& problem, const Fit& fit);

}  // namespace jetpinn::solver
