#pragma once

#include <vector>

#include "loss/sweep.hpp"

namespace jetpinn::loss {

/// One thread's formulas: from a tile's jets to its rows, and from their partials to the jets'
/// adjoints and the unknowns' slopes.
class TermRows {
 public:
  explicit TermRows(const LossParts& parts);

  /// Takes the unknowns, and clears the loss and their gradient.
  void load(const double* parameters);

  /// Calls `jets_of(use)` for each network that the tile reads. Returns the tile's rows, which stay
  /// valid until the next call.
  template <class JetsOf>
  const double* evaluate(const Span& tile, JetsOf jets_of) {
    tile_ = tile;
    for (const Wiring::Use& use : uses()) gather_fields(use, jets_of(use));
    return make_rows();
  }

  /// Chooses to differentiate Σ weights·rows or, without weights, the rows' sum of squares. Adds to
  /// `loss` and to the unknowns' gradient.
  void weigh(const double* weights);
  /// Chooses to differentiate one output at each point. Adds its slopes with respect to the
  /// unknowns to `unknowns`, with `point_stride` between one point's and the next's.
  void pick(int output, double* unknowns, Index point_stride);
  /// The adjoints of one network's jets, for what was chosen.
  void scatter(const Wiring::Use& use, double* adjoints) const;
  void add_gradient_to(double* gradient) const;

  [[nodiscard]] const std::vector<Wiring::Use>& uses() const {
    return parts_.wiring.terms[tile_.term].uses;
  }

  double loss = 0;

 private:
  [[nodiscard]] const LossTerm& term() const { return parts_.terms[tile_.term]; }
  void gather_fields(const Wiring::Use& use, const double* jets);
  void gather_others();
  void call_formula();
  const double* make_rows();
  void add_unknown_adjoints_to(double* unknowns, Index point_stride) const;

  const LossParts& parts_;
  std::vector<double> unknowns_, unknown_slopes_, unknown_gradient_;
  std::vector<double> arguments_, rows_, row_scales_, partials_, argument_adjoints_;
  Span tile_;
};

}  // namespace jetpinn::loss
