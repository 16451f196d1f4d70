#pragma once

#include "jetpinn/solution.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::statistics {

/// The variance of a formula with the sensitivities g is gᵀ·C·g, plus the solver's error.
Spread spread_of(const Fit& fit, const Formula& formula, const Points& points);

}  // namespace jetpinn::statistics
