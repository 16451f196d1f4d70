#pragma once

#include "device/memory.hpp"
#include "optimize/objective.hpp"

namespace jetpinn::device {

class Gram final : public optimize::Gram {
 public:
  explicit Gram(Index size);

  /// Adds the outer products of `count` rows in the device's memory.
  void add(const double* rows, Index count, Index stride);
  /// Ends the sum; if it is `shared`, with the other ranks' parts.
  void finish(bool shared);

  [[nodiscard]] double trace() const override;
  bool factor(double damping) override;
  void solve(double* b, Index columns) override;

 private:
  int size_;
  Buffer<double> gram_, factor_, right_side_;
  Pinned<double> diagonal_, damped_;
};

}  // namespace jetpinn::device
