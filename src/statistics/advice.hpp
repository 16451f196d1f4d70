#pragma once

#include <vector>

#include "jetpinn/summary.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::statistics {

/// For each observed field, where one more reading would shrink the unknowns' confidence region
/// most. The most useful field comes first.
std::vector<Advice> advise(const Problem& problem, const Fit& fit);

}  // namespace jetpinn::statistics
