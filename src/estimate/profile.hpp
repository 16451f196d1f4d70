#pragma once

#include <optional>
#include <vector>

#include "estimate/physics.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// Tries both ends of each unknown's quadratic interval, with the others fitted anew, and where the
/// likelihood is not what that predicts, gives the fit a profile interval. If it comes across a
/// clearly better fit, it gives those unknowns instead.
std::optional<std::vector<double>> add_profiles(const Physics& physics, statistics::Fit& fit,
                                                forward::Record& record);

}  // namespace jetpinn::estimate
