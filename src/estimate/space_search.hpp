#pragma once

#include <memory>
#include <vector>

#include "space/solver.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

/// `search` with patches in two or more coordinates. It starts from the unknowns of an `earlier`
/// solution, if there is one.
std::vector<statistics::Fit> search_in_space(
    const space::Space& space, const Options& options, forward::Record& record,
    const std::shared_ptr<const forward::Approximation>& earlier);

/// Fits again from a fit on such patches, until the fields' error is within the goal or a solve has
/// spent so many operations.
statistics::Fit refit_in_space(const space::Space& space, const statistics::Fit& fit, double goal,
                               double budget, forward::Record& record);

}  // namespace jetpinn::estimate
