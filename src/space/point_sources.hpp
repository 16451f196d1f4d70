#pragma once

#include "jetpinn/problem.hpp"

namespace jetpinn::space {

/// A single delta is a jump across a surface. A product of deltas, or one at the end of a range,
/// becomes a Gaussian whose width is this share of the domain, and whose mass within it is 1.
/// Nothing if the formula has no such delta.
std::optional<Formula> with_spread_point_sources(const Formula& formula, const Domain& domain,
                                                 double width);

}  // namespace jetpinn::space
