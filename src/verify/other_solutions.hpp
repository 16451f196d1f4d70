#pragma once

#include <functional>
#include <string>

#include "patches/solver.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::verify {

/// A nonlinear problem with conditions at both ends may have several solutions. Starts Newton's
/// method from bulges of several shapes and sizes, and calls `visit` with each different solution
/// while that returns true. Finding none proves nothing.
void for_each_other_solution(const patches::Line& line, const statistics::Fit& fit,
                             forward::Record& record,
                             const std::function<bool(const statistics::Fit&)>& visit);

std::string describe_other_solution(const Problem& problem, const patches::PatchFields& answer,
                                    const forward::Approximation& other);

}  // namespace jetpinn::verify
