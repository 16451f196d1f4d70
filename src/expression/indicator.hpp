#pragma once

#include "expression/graph.hpp"

namespace jetpinn::expression {

/// 1 in the shape and 0 outside, from steps, so that its edges are found like any other jump.
int indicator(Graph& graph, const Shape& shape);

}  // namespace jetpinn::expression
