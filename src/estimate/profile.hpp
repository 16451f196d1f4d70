#pragma once

#include <optional>
#include <vector>

#include "patches/solver.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// Tries both ends of each unknown's quadratic interval, with the others fitted anew, and where the
/// likelihood is not what that predicts, gives the fit a profile interval. If it comes across a
/// clearly better fit, it stops and gives those unknowns.
std::optional<std::vector<double>> add_profiles(const patches::Line& line, double goal,
                                                statistics::Fit& fit, forward::Record& record);

}  // namespace jetpinn::estimate
