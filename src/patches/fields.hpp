#pragma once

#include <vector>

#include "forward/expansion.hpp"
#include "jetpinn/detail/flat_patches.hpp"

namespace jetpinn::patches {

/// Fields as sums of Legendre units on patches along a line.
class PatchFields final : public forward::Expansion {
 public:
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
  Restart restart;

  void read_fields(const double* point, const std::vector<Argument>& arguments,
                   Eigen::Ref<Matrix> rows) const override;
  [[nodiscard]] int units_per_patch() const override { return units; }
  /// Spread evenly over the patches, and so crowded where the fields change fast.
  [[nodiscard]] Points probe_points() const override;

  [[nodiscard]] Index count() const { return static_cast<Index>(boxes.size() / 2); }
  /// With one column of the weights.
  [[nodiscard]] FlatPatches flat(Index column = 0) const;
};

FlatPatches::Pick pick_of(int field, const Derivative& derivative);

}  // namespace jetpinn::patches
