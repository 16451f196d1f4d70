#pragma once

#include "jetpinn/options.hpp"
#include "parallel/context.hpp"

namespace jetpinn::solver {

/// Validates the problem and options on every rank, and checks that all hold the same.
parallel::Context agreed_context(const Problem& problem, const Options& options);

}  // namespace jetpinn::solver
