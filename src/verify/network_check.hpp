#pragma once

#include "analysis/structure.hpp"
#include "verify/evidence.hpp"

namespace jetpinn::verify {

/// For a network that patches cannot check: its own fit on fresh points, with all the residual that
/// it leaves counted as error. A joint fit has been checked on a wider network.
Evidence check_on_fresh_points(const Problem& problem, const analysis::Structure& structure,
                               std::vector<statistics::Fit> fits, bool joint, double tolerance);

/// Holds a network's answer against the evidence for another solve of the same problem. With
/// `listed`, the user chose its stages, and its own error is no excuse for a shortfall.
Evidence compare(const Problem& problem, const analysis::Structure& structure,
                 std::shared_ptr<const forward::Approximation> answer, Evidence check, bool listed,
                 double tolerance);

}  // namespace jetpinn::verify
