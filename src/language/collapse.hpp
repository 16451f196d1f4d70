#pragma once

#include "language/expression.hpp"

namespace jetpinn::language {

/// The same expression, with terms such as ν·u_xx + ν·u_yy joined so that they need one channel.
int collapse_sums(Graph& graph, int node);

}  // namespace jetpinn::language
