#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "analysis/impulses.hpp"

namespace jetpinn::patches {

/// A stretch between two cuts, or a layer within one. No patch lies across its ends.
struct Segment {
  /// In its own coordinate, which for a layer is not the line's.
  double lower = 0;
  double upper = 0;
  /// Its equations are evaluated at the nearest coordinate within these.
  double first = 0;
  double last = 0;
  /// For a layer, its place on the line.
  std::optional<double> place{};
  /// A layer's own equations, if it has any.
  std::shared_ptr<const std::vector<analysis::Equation>> equations{};
  /// What happens at its upper end.
  std::vector<const Event*> events{};
  /// `Cut::error` of its ends.
  double lower_error = 0;
  double upper_error = 0;

  [[nodiscard]] double evaluable(double x) const { return std::clamp(x, first, last); }
  /// The shortest patch at x whose nodes rounding can tell apart.
  [[nodiscard]] double shortest_patch(double x) const;
};

/// The line from end to end. Conditions at its ends hold outside any layer or event there, so the
/// first segment has no event before it, and the last is no layer with equations of its own.
std::vector<Segment> partition(const analysis::LineSystem& system,
                               const std::vector<analysis::Cut>& cuts,
                               const analysis::Impulses& impulses,
                               const std::vector<double>& unknowns, double thinness);

}  // namespace jetpinn::patches
