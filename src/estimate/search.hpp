#pragma once

#include <memory>
#include <vector>

#include "estimate/physics.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// Fits from the declared start, from scattered ones and, while the residuals are systematic, from
/// where an all-at-once fit leads; or from so many `starts`, unless that is 0. It gives the answer,
/// with its profiles, then any different optima that fit about as well. If there is an `earlier`
/// solution, the search begins there and prefers it.
std::vector<statistics::Fit> search(const Physics& physics, int starts, double tolerance,
                                    forward::Record& record,
                                    const std::shared_ptr<const forward::Approximation>& earlier);

/// Fits again from a fit, at another goal.
statistics::Fit refit(const Physics& physics, const statistics::Fit& fit, double goal,
                      forward::Record& record);

}  // namespace jetpinn::estimate
