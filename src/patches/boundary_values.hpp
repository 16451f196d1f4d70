#pragma once

#include <vector>

#include "patches/mesh.hpp"

namespace jetpinn::patches {

/// For each segment, where its patches begin, as shares of its length. Empty for one patch in each.
using Subdivision = std::vector<std::vector<double>>;

Subdivision subdivision_of(const Discretization& d, const Mesh& mesh);

/// Solves for all patches at once, and cuts those that miss the goal until none does.
/// With `continuing`, it first solves easier problems, whose highest derivatives weigh more.
Mesh solve_boundary_values(const Discretization& d, const Guess& guess, const Subdivision& start,
                           bool continuing, const Budget& budget);

/// The polynomials of the lowest degree that meet the conditions, nearest to `guess`.
Guess through_conditions(const Discretization& d, const Guess& guess);

}  // namespace jetpinn::patches
