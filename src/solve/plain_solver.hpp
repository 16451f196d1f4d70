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
  /// `physics` has no readings. `first` spans the whole domain.
  PlainSolver(Session& session, const Problem& physics, problem::Model first, bool trained);

  /// Works towards a relative error of `goal` in the fields. In more than one dimension it stops
  /// after a few iterations, so that the caller can move the unknowns in between.
  void advance(double goal);
  /// Moves the unknowns' parameters and the free modes; `advance` then lets the fields follow.
  void move(const Vector& step);

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] const Linearization& state() const { return state_; }
  /// More work would not lower the error, or is not worth its time.
  [[nodiscard]] bool at_limit() const { return at_limit_; }
  [[nodiscard]] Index mode_count() const;

 private:
  optimize::Outcome descend(const Problem& physics, const Matrix& inherited, double goal,
                            Piece& piece);
  void settle(const Problem& physics, const Matrix& inherited, double goal, bool can_split,
              Piece& piece);
  void advance_in_space(double goal);
  void march(double goal);
  [[nodiscard]] Problem window(double from, double to, const Matrix& inherited) const;
  [[nodiscard]] Piece fresh_piece(const Problem& window, const problem::Model& origin);

  Session& session_;
  const Problem& physics_;
  bool trained_;
  /// The values and derivatives that one window hands to the next; none unless it can march.
  std::optional<Formula> handover_;
  std::vector<Piece> pieces_;
  /// Holds the free modes where the readings want them.
  std::optional<problem::LossTerm> anchor_;
  Linearization state_;
  double target_loss_ = 0;
  bool may_have_modes_;
  bool at_limit_ = false;
  /// In more than one dimension: the errors since the networks last grew.
  std::vector<double> errors_;
};

}  // namespace jetpinn::solver
