#pragma once

#include <vector>

#include "jetpinn/vocabulary.hpp"
#include "language/expression.hpp"

namespace jetpinn::language {

/// A formula that evaluates these nodes on ceres::Jet, one operation at a time over a tile of
/// points.
Formula make_program(const Graph& graph, const std::vector<int>& outputs,
                     const Vocabulary& vocabulary);

}  // namespace jetpinn::language
