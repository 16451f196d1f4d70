#pragma once

#include <string>

#include "jetpinn/summary.hpp"
#include "solve/fit.hpp"

namespace jetpinn::solver {

/// Sets the verdict and its reason, once the estimates are in the summary. `shortfall` says why the
/// listed stages did not reach `fit`, and is empty if they did.
void give_verdict(const Problem& problem, const Fit& fit, const std::string& shortfall,
                  Summary& summary);

/// Names a large misfit, gauges and priors.
void take_notes(const Problem& problem, const Fit& fit, Summary& summary);

}  // namespace jetpinn::solver
