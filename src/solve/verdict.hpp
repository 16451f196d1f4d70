#pragma once

#include <string>

#include "jetpinn/summary.hpp"
#include "solve/search.hpp"

namespace jetpinn::solver {

/// Sets the verdict and its reason, once the estimates are in the summary. `shortfall` says why the
/// listed stages did not reach `fit`, and is empty if they did.
void give_verdict(const Problem& problem, const Fit& fit, const std::string& shortfall,
                  double tolerance, Summary& summary);

}  // namespace jetpinn::solver
