#pragma once

#include "device/memory.hpp"
#include "optimize/objective.hpp"

namespace jetpinn::device {

/// It keeps its buffers from one Jacobian to the next.
class Gram final : public optimize::Gram {
 public:
  /// Begins a sum over a Jacobian's first `size` columns. Its rows have `stride` numbers.
  void start(Index size, Index stride);
  /// Room in the device's memory for the next `count` rows, to fill before calling `add`.
  double* rows(Index count);
  void add();
  /// Ends the sum; if it is `shared`, with the other ranks' parts.
  void finish(bool shared);

  [[nodiscard]] double trace() const override;
  bool factor(double damping) override;
  void solve(double* b, Index columns) override;
  [[nodiscard]] bool holds_jacobian() const override { return blocks_ == 1 && !is_shared_; }
  void least_squares(const double* residuals, Index columns, double* steps) override;

 private:
  /// Solves for `right_side_`, and waits for the result.
  void solve_to(double* result, Index columns);

  int size_ = 0;
  int stride_ = 0;
  int row_count_ = 0;
  int blocks_ = 0;
  bool is_shared_ = false;
  Buffer<double> rows_, gram_, factor_, work_, residuals_, right_side_;
  Pinned<double> diagonal_, damped_, solution_;
  Pinned<int> status_;
};

}  // namespace jetpinn::device
