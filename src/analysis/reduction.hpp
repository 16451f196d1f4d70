#pragma once

#include <optional>
#include <vector>

#include "analysis/line_system.hpp"

namespace jetpinn::analysis {

/// Gives the system one equation for each variable's highest derivative, and so its auxiliaries and
/// orders. Returns the relations that must hold besides: surplus equations, and constraints that
/// had to be differentiated. Returns nothing if there is no such system.
std::optional<std::vector<Equation>> reduce(std::vector<Equation> equations, LineSystem& system);

}  // namespace jetpinn::analysis
