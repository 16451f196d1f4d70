#pragma once

#include "expression/graph.hpp"

namespace jetpinn::expression {

/// The expression's value, with terms such as ν·u_xx + ν·u_yy joined so that they need one channel.
int collapse_sums(Graph& graph, int node);

}  // namespace jetpinn::expression
