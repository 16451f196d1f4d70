#pragma once

#include <vector>

#include "forward/solver.hpp"

namespace jetpinn::patches {

/// Gives every rank all results on patches. Each holds fields on exactly one rank beforehand.
void exchange(std::vector<forward::Result>& results);

}  // namespace jetpinn::patches
