#pragma once

#include <map>
#include <memory>
#include <vector>

#include "forward/approximation.hpp"
#include "jetpinn/detail/flat_patches.hpp"

namespace jetpinn::patches {

/// Fields as sums of Legendre units on patches along a line.
class PatchFields final : public forward::Approximation {
 public:
  /// The solutions a little to either side in one unknown's parameter.
  struct Neighbours {
    std::shared_ptr<const PatchFields> below, above;
    double distance = 0;
  };

  /// What a nearby solve starts from.
  struct Restart {
    /// Every derivative at the lower end, before any event there, in the columns of `weights`.
    Matrix start;
    std::vector<std::vector<double>> subdivision;
    Vector magnitudes;
    double work = 0;
    /// It is not to be marched.
    bool shoots = false;
  };

  /// Each patch's lower end, then its half-width.
  std::vector<double> boxes;
  int variables = 0;
  int units = 0;
  /// 0 unless the line is periodic.
  double period = 0;
  /// A row for each unit of each variable of each patch. The first column is the solution, and the
  /// others are its sensitivities.
  Matrix weights;
  problem::Unknowns own_unknowns;
  /// For each variable.
  std::vector<double> sizes;
  /// The value of a `Smoothing`, relative to its field's size.
  double smoothing = 0;
  /// By unknown, where the sensitivity has to come from differences.
  std::map<int, Neighbours> neighbours;
  Restart restart;

  [[nodiscard]] Vector values(const Formula& formula, const Points& points) const override;
  [[nodiscard]] Matrix respond(const Formula& formula, const Points& points) const override;
  [[nodiscard]] problem::Unknowns unknowns() const override { return own_unknowns; }
  [[nodiscard]] Index directions() const override { return weights.cols() - 1; }
  [[nodiscard]] double size(int field) const override { return sizes[field]; }
  /// Spread evenly over the patches, and so crowded where the fields change fast.
  [[nodiscard]] Points probe_points() const override;

  [[nodiscard]] Index count() const { return static_cast<Index>(boxes.size() / 2); }
  /// With one column of the weights.
  [[nodiscard]] FlatPatches flat(Index column = 0) const;

 private:
  /// The formula's values, then its sensitivities up to this many columns in all.
  [[nodiscard]] Matrix evaluate(const Formula& formula, const Points& points, Index columns) const;
  void evaluate_tile(const Formula& formula, const Points& points, Index first, Index count,
                     Matrix& rows) const;
};

FlatPatches::Pick pick_of(int field, const Derivative& derivative);

/// The derivative from the values at −distance, 0 and distance. Where one side has a jump, as when
/// a break passes a reading, it comes from the other.
Vector central_slopes(const Vector& below, const Vector& middle, const Vector& above,
                      double distance);

}  // namespace jetpinn::patches
