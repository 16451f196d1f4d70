#pragma once

#include "analysis/structure.hpp"
#include "patches/solver.hpp"
#include "verify/evidence.hpp"

namespace jetpinn::verify {

/// Solves again at a finer goal: on a higher degree, other points and patches of its own, from the
/// start, and with less smoothing. The finer solution is the answer, and its distance from the
/// coarser one, with its rounding, the error. Then it looks for other solutions, and holds the
/// answer against the surplus conditions and the limits.
Evidence check_on_richer_patches(const patches::Line& line, const analysis::Structure& structure,
                                 std::vector<statistics::Fit> fits, double tolerance,
                                 forward::Record& record);

/// For each field, whether it follows the state algebraically through a switch.
std::vector<bool> fields_that_may_jump(const analysis::LineSystem& system);

}  // namespace jetpinn::verify
