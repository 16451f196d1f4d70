#pragma once

#include <optional>
#include <vector>

#include "analysis/breaks.hpp"

namespace jetpinn::analysis {

/// The equations within a cut, in a coordinate ξ that runs from −half_width to half_width.
struct Layer {
  double half_width = 0;
  std::vector<Equation> equations;
};

/// A delta, or the derivative of a jump, is the limit of a smooth transition of width ε → 0. So a
/// cut that has one becomes a layer, in which each coefficient c goes from one side to the other,
///
///     c(ξ) = c₋(ξ) + (c₊(ξ) − c₋(ξ))·H(ξ/ε),   δ(g) = ∂H/∂ξ / |g′|,
///
/// with H a polynomial that rises from 0 to 1. Solving through the layer integrates the equations
/// across the cut, whatever their form. It takes up no room on the line.
class Impulses {
 public:
  Impulses(const LineSystem& system, int unknowns);

  /// Nothing if the state is continuous across the cut. `thinness` scales the layer's width.
  [[nodiscard]] std::optional<Layer> layer_at(const Cut& cut, const std::vector<double>& unknowns,
                                              double thinness) const;

  /// For each unknown, whether a layer holds it as a mere number.
  [[nodiscard]] const std::vector<bool>& frozen_unknowns() const { return frozen_; }

 private:
  /// A delta's operand or a coefficient, followed by its derivatives.
  struct Source {
    expression::Program taylor;
    /// How often it is differentiated; a delta is the first derivative of a step.
    int depth = 0;
    bool is_delta = false;
  };

  const LineSystem& system_;
  std::vector<Source> sources_;
  std::vector<bool> frozen_;
  int deepest_ = 0;
};

}  // namespace jetpinn::analysis
