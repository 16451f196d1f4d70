#pragma once

#include <memory>
#include <vector>

#include "patches/solver.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// `search` with patches on a line.
std::vector<statistics::Fit> search_with_patches(
    const patches::Line& line, const Options& options, forward::Record& record,
    const std::shared_ptr<const forward::Approximation>& earlier);

/// Fits again from a fit on patches, at another goal.
statistics::Fit refit_on_patches(const patches::Line& line, const statistics::Fit& fit, double goal,
                                 forward::Record& record);

/// The goal at which `search_with_patches` leaves an answer without noise.
inline constexpr double working_goal = 1e-10;

}  // namespace jetpinn::estimate
