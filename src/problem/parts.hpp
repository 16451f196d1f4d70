#pragma once

#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn::problem {

/// Fields that no term or event ties to any others, such as those of one experiment.
struct Part {
  /// With its own terms, and no priors on unknowns.
  Problem problem;
  /// The numbers that its fields and unknowns have in the whole, in rising order.
  std::vector<int> fields, unknowns;
};

/// The parts, each with readings of its own. Empty unless there are several.
std::vector<Part> independent_parts(const Problem& whole);

}  // namespace jetpinn::problem
