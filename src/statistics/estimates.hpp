#pragma once

#include <vector>

#include "jetpinn/summary.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::statistics {

/// Fills in the unknowns, derived quantities, correlations and combinations: at `values`, with the
/// error bars of `fit`.
void report_estimates(const Problem& problem, const Fit& fit, const std::vector<double>& values,
                      Summary& summary);

}  // namespace jetpinn::statistics
