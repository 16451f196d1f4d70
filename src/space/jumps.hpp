#pragma once

#include <optional>
#include <vector>

#include "expression/graph.hpp"

namespace jetpinn::space {

/// A formula on a face reads its second side as further fields and coordinates: field f as
/// `fields + f`, and axis a as `max_coordinates + a`. Normals point to the second side.
///
/// These are the jumps of each field and of its derivatives along the axis, below its order there.
std::optional<Formula> continuity(const std::vector<MultiIndex>& orders, int axis);

/// What the equations demand across a surface on which their coefficients jump.
///
/// In the sense of distributions, E = Σ c·∂ₐQ + s·δ(g) has on the surface the singular part
///
///     Σ c̄·nₐ·[Q] + s̄/|∇g|,   with [·] the jump and c̄ the mean of both sides,
///
/// which must vanish. The flux G = Σ c·nₐ·Q must have no singular part either, and so on while it
/// holds derivatives. For (k·u_x)_x this gives [k·u_x] = 0, and then k̄·[u] = 0.
///
/// The surface is normal to `axis`, or else has any direction.
std::optional<Formula> jump_conditions(const std::vector<expression::Expression>& equations,
                                       int fields, int dimension, std::optional<int> axis);

}  // namespace jetpinn::space
