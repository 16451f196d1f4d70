#pragma once

#include <optional>
#include <vector>

#include "estimate/physics.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// Moves one unknown at a time from its declared start, over a fine grid of about ten times either
/// way, and gives the place whose linearisation promises the least deviance, if that is clearly
/// below the best fit's. This finds a narrow valley to which nothing leads, as a forcing's
/// frequency has.
std::optional<std::vector<double>> grid_start(const Physics& physics, const statistics::Fit& best,
                                              forward::Record& record);

}  // namespace jetpinn::estimate
