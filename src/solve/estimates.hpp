#pragma once

#include <vector>

#include "jetpinn/summary.hpp"
#include "solve/fit.hpp"

namespace jetpinn::solver {

/// Fills in the unknowns, derived quantities, correlations and combinations: at `values`, with the
/// error bars of `fit`.
void report_estimates(const Problem& problem, const Fit& fit, const std::vector<double>& values,
                      Summary& summary);

}  // namespace jetpinn::solver
