#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/line_system.hpp"

namespace jetpinn::analysis {

/// Where the conditions seem too few or too many for the equations' orders.
std::vector<std::string> count_conditions(const Problem& problem,
                                          const std::optional<LineSystem>& line);

}  // namespace jetpinn::analysis
