#pragma once

#include "expression/graph.hpp"

namespace jetpinn::language {

/// 1 in the shape and 0 outside, from steps, so that its edges are found like any other jump.
int indicator(expression::Graph& graph, const Shape& shape);

}  // namespace jetpinn::language
