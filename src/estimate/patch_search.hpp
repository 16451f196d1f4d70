#pragma once

#include <memory>
#include <vector>

#include "patches/solver.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// Fits from the declared start, from scattered ones and, while the residuals are systematic, from
/// where an all-at-once fit leads. It gives the answer, then any different optima that fit
/// about as well. If there is an `earlier` solution, the search begins there and prefers it.
std::vector<statistics::Fit> search_with_patches(
    const patches::Line& line, const Options& options, forward::Record& record,
    const std::shared_ptr<const forward::Approximation>& earlier);

/// Fits again from a fit on patches, at another goal.
statistics::Fit refit_on_patches(const patches::Line& line, const statistics::Fit& fit, double goal,
                                 forward::Record& record);

/// The goal at which `search_with_patches` leaves its answer.
inline constexpr double working_goal = 1e-10;

}  // namespace jetpinn::estimate
