#pragma once

#include "analysis/structure.hpp"
#include "space/solver.hpp"
#include "verify/evidence.hpp"

namespace jetpinn::verify {

/// Holds a fit on patches in space against the tolerance and the limits. Its error comes with the
/// solve, from a lower degree. It is solved again at a finer goal where that is nearly free, and
/// where a smoothed kink adds an error that no degree shows.
Evidence check_in_space(const space::Space& space, const analysis::Structure& structure,
                        std::vector<statistics::Fit> fits, forward::Record& record);

/// A network's evidence, after patches have run out of budget or of conditions. A problem that is
/// too large for them is a hard one, on which the network's own estimate needs a wide margin. What
/// they have reached still bounds its error from below.
Evidence held_against(const Problem& problem, Evidence network, const Evidence& patches,
                      double tolerance);

/// The worst field's root mean square difference, relative to its size in the `reference`.
double distance_in_space(const Problem& problem, const forward::Approximation& fields,
                         const forward::Approximation& reference);

}  // namespace jetpinn::verify
