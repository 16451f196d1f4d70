#pragma once

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"
#include "jetpinn/summary.hpp"

namespace jetpinn {

/// Fits the fields and unknowns, and judges the result. Throws `InputError` for a problem or
/// options that cannot be used; every other failure is a verdict with a reason.
Summary solve(const Problem& problem, const Options& options = {});

}  // namespace jetpinn
