#pragma once

#include <map>
#include <memory>
#include <vector>

#include "forward/approximation.hpp"

namespace jetpinn::forward {

/// Fields that are linear in their weights, as those on patches are.
class Expansion : public Approximation {
 public:
  /// The solutions a little to either side in one unknown's parameter.
  struct Neighbours {
    std::shared_ptr<const Expansion> below, above;
    double distance = 0;
  };

  /// A row for each unit of each variable of each patch. The columns are those of a response, with
  /// or without the correction.
  Matrix weights;
  bool has_correction = false;
  problem::Unknowns own_unknowns;
  /// For each variable.
  std::vector<double> sizes;
  /// The value of a `Smoothing`, relative to its field's size.
  double smoothing = 0;
  /// By unknown, where the sensitivity has to come from differences.
  std::map<int, Neighbours> neighbours;

  [[nodiscard]] Vector values(const Formula& formula, const Points& points) const override;
  [[nodiscard]] Matrix respond(const Formula& formula, const Points& points) const override;
  [[nodiscard]] problem::Unknowns unknowns() const override { return own_unknowns; }
  [[nodiscard]] Index directions() const override { return weights.cols() - first_direction(); }
  [[nodiscard]] double size(int field) const override { return sizes[field]; }

  /// Fills the row of each argument that is a field, from as many columns of the weights as it has.
  virtual void read_fields(const double* point, const std::vector<Argument>& arguments,
                           Eigen::Ref<Matrix> rows) const = 0;
  [[nodiscard]] virtual int units_per_patch() const = 0;

 private:
  [[nodiscard]] Index first_direction() const { return has_correction ? 2 : 1; }
  /// The formula's values, then its changes along further columns of the weights.
  [[nodiscard]] Matrix evaluate(const Formula& formula, const Points& points, Index columns) const;
  void evaluate_tile(const Formula& formula, const Points& points, Index first, Index count,
                     Matrix& rows) const;
};

/// The derivative from the values at −distance, 0 and distance. Where one side has a jump, as when
/// a break passes a reading, it comes from the other.
Vector central_slopes(const Vector& below, const Vector& middle, const Vector& above,
                      double distance);

}  // namespace jetpinn::forward
