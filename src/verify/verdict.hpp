#pragma once

#include "jetpinn/summary.hpp"
#include "verify/evidence.hpp"

namespace jetpinn::verify {

/// Sets the verdict and its reason, once the estimates are in the summary.
void give_verdict(const Problem& problem, const Evidence& evidence, Summary& summary);

/// Names a large misfit, gauges and priors.
void take_notes(const Problem& problem, const statistics::Fit& fit, Summary& summary);

}  // namespace jetpinn::verify
