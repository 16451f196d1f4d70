#pragma once

#include <optional>
#include <vector>

#include "forward/solver.hpp"
#include "training/linearize.hpp"
#include "training/optimizers.hpp"

namespace jetpinn::training {

/// The deep network as a solver of the equations and conditions, at fixed unknowns. In more than
/// one dimension it pauses after a few iterations, so that the caller can move the unknowns.
class NetworkSolver final : public forward::Solver {
 public:
  /// `physics` has no readings. With `has_initial_values`, its conditions are known to be just
  /// those that it needs.
  NetworkSolver(Optimizers& optimizers, const Problem& physics, loss::Model model, bool trained,
                bool has_initial_values);

  forward::Result solve(double goal) override;
  void move(const forward::Result& from, const Vector& step) override;

 private:
  optimize::Outcome descend(double goal);
  forward::Stop advance_on_line(double goal);
  forward::Stop advance_in_space(double goal);
  [[nodiscard]] Index free_modes() const;

  Optimizers& optimizers_;
  const Problem& physics_;
  loss::Model model_;
  bool trained_;
  bool may_have_surplus_;
  bool may_have_modes_;
  double damping_;
  /// Holds the free modes where the readings want them.
  std::optional<loss::LossTerm> anchor_;
  Linearization state_;
  double target_loss_ = 0;
  /// In more than one dimension: the least error so far, in each round since the networks grew.
  std::vector<double> errors_;
};

}  // namespace jetpinn::training
