#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/line_system.hpp"

namespace jetpinn::analysis {

/// What can be told about a problem without solving it.
struct Structure {
  /// The physics as patches take it, or else why they cannot.
  std::optional<LineSystem> line;
  std::string why_not_a_line;
  /// It is plain from the terms that the readings have to fix a whole function.
  bool seeks_function = false;
  /// There is an event, a delta, or the derivative of something that may jump. No residual at any
  /// point shows these, so only patches can check a solution.
  bool has_impulses = false;
  /// What a solution must stay within: bounding priors, and the domains of roots and powers.
  std::vector<Term> limits;
  /// Where the conditions seem too few or too many for the equations' orders.
  std::vector<std::string> warnings;
};

/// The problem must be valid.
Structure analyse(const Problem& problem);

/// Throws an `InputError` if part of an equation is no number, whatever the fields and unknowns.
void require_finite_coefficients(const Problem& problem);

}  // namespace jetpinn::analysis
