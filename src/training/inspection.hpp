#pragma once

#include <vector>

#include "loss/loss_term.hpp"
#include "loss/model.hpp"

namespace jetpinn::training {

/// A term's arguments, residuals and partials at a few of its points: what scales are read from.
class Inspection {
 public:
  Inspection(const loss::Model& model, const Domain& domain, const loss::LossTerm& term);

  [[nodiscard]] int points() const { return points_; }
  [[nodiscard]] int inputs() const { return formula_.inputs(); }
  [[nodiscard]] int outputs() const { return formula_.outputs(); }
  [[nodiscard]] const Argument& argument(int i) const { return formula_.arguments()[i]; }
  [[nodiscard]] bool is_field(int i) const { return argument(i).kind == Argument::Kind::field; }
  [[nodiscard]] int order(int i) const;

  double& value(int point, int i) { return values_[point * inputs() + i]; }
  [[nodiscard]] double value(int point, int i) const { return values_[point * inputs() + i]; }
  /// Evaluates the formula again, after changes through `value`.
  void update();
  /// NaN for a missing reading.
  [[nodiscard]] double residual(int point, int k) const {
    return residuals_[point * outputs() + k];
  }
  [[nodiscard]] double partial(int point, int k, int i) const {
    return partials_[(point * outputs() + k) * inputs() + i];
  }
  /// The value of argument i that cancels the residual, by one Newton step.
  [[nodiscard]] double implied_value(int point, int k, int i) const {
    return value(point, i) - residual(point, k) / partial(point, k, i);
  }
  [[nodiscard]] bool reads(int k, int i) const;
  /// The highest derivative that output k depends on, or −1.
  [[nodiscard]] int leading(int k) const;

  /// The size of a field argument if the network's output changes by 1 across half the domain.
  [[nodiscard]] double size(int point, int i) const;

 private:
  const loss::Model& model_;
  const Domain& domain_;
  Formula formula_;
  int points_ = 0;
  std::vector<double> values_, field_values_, targets_, residuals_, partials_;
};

/// The median of the finite numbers that are not negligible beside the largest, or 0 if there are
/// none.
double typical(std::vector<double> numbers);

}  // namespace jetpinn::training
