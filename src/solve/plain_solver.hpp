#pragma once

#include <optional>
#include <vector>

#include "solve/linearize.hpp"
#include "solve/piece.hpp"
#include "solve/session.hpp"

namespace jetpinn::solver {

/// The network as an ordinary solver of the equations and conditions, at fixed unknowns. It marches
/// through an initial-value problem in windows, which it halves until each is accurate enough.
class PlainSolver {
 public:
  /// `physics` has no readings. `first` spans the whole domain, trained or not.
  PlainSolver(Session& session, const Problem& physics, int level, problem::Model first);

  /// Works until the fields' relative error is below `goal`, or stops falling.
  void solve(double goal);
  /// Moves the unknowns' parameters and the free modes; `solve` then lets the fields follow.
  void move(const Vector& step);

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] double error() const { return state_.error; }
  [[nodiscard]] const Matrix& constraints() const { return state_.constraints; }

 private:
  Linearization settle(const Problem& physics, const Matrix& inherited, double goal, bool can_split,
                       Piece& piece);
  void march(double goal);
  [[nodiscard]] Problem window(double from, double to, const Matrix& inherited) const;

  Session& session_;
  const Problem& physics_;
  int level_;
  problem::Sampling sampling_;
  /// The values and derivatives that one window hands to the next; none unless it can march.
  std::optional<Formula> handover_;
  std::vector<Piece> pieces_;
  /// Holds the free modes where the readings want them.
  std::optional<problem::LossTerm> anchor_;
  bool may_have_modes_ = true;
  Linearization state_;
};

}  // namespace jetpinn::solver
