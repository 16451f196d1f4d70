#pragma once

#include <string>
#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn::language {

/// Where the conditions seem too few or too many for the equations' orders.
std::vector<std::string> count_conditions(const Problem& problem);

}  // namespace jetpinn::language
