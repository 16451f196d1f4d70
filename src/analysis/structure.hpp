#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/line_system.hpp"

namespace jetpinn::space {
struct System;
}

namespace jetpinn::analysis {

/// What can be told about a problem without solving it.
struct Structure {
  /// The physics as patches take it, on a line or in space, or else why they cannot.
  std::optional<LineSystem> line;
  std::shared_ptr<const space::System> space;
  std::string why_not_patches;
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

/// The problem must be valid. In space, point sources are spread so little that the tolerance hides
/// it.
Structure analyse(const Problem& problem, double tolerance = 1e-3);

/// Throws an `InputError` if part of an equation is no number, whatever the fields and unknowns.
void require_finite_coefficients(const Problem& problem);

}  // namespace jetpinn::analysis
