#pragma once

#include <optional>
#include <vector>

#include "patches/solver.hpp"

namespace jetpinn::estimate {

/// Where a fit may begin: unknowns, and fields that nearly solve the physics with them.
struct Lead {
  problem::Unknowns unknowns;
  patches::Guess guess;
  /// The ends of spans that resolve the guess, as shares of the line.
  std::vector<double> shares;
};

/// Fits splines u and the unknowns θ together, by minimising |u − readings|² + λ²·|F(u, θ)|² for a
/// rising λ. The fields follow the readings first, and the unknowns then follow the fields, which
/// passes the local minima of oscillating and chaotic readings. `sizes` has one for each variable.
/// Empty if the problem does not suit it.
std::optional<Lead> fit_all_at_once(const patches::Line& line, const std::vector<double>& start,
                                    const std::vector<double>& sizes, forward::Record& record);

}  // namespace jetpinn::estimate
