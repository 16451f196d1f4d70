#pragma once

#include <optional>

#include "space/budget.hpp"
#include "space/measures.hpp"
#include "space/rows.hpp"

namespace jetpinn::space {

/// Linear least squares in the units up to a degree, by conjugate gradients on JᵀJ. A Cholesky
/// factor of JᵀJ as it once was is the preconditioner, and is renewed when that has cost as many
/// further iterations as a factorisation is worth.
class LeastSquares {
 public:
  /// A solve ends when its error is within either, in the norm.
  struct Precision {
    double absolute = 0;
    double relative = 0;
  };

  LeastSquares(const Rows& rows, const Norm& norm, int degree, Budget& budget);

  /// The x with the least |J·x + rows|, which it leaves in `rows`.
  Matrix minimize(Vector& rows, Precision precision);
  /// (JᵀJ)⁻¹·right, with the factor alone.
  Matrix precondition(const Matrix& right);
  /// For when J has changed much.
  void discard_factor() { factor_.reset(); }

  [[nodiscard]] double factor_flops() const { return factor_flops_; }
  [[nodiscard]] double bytes() const { return order_.bytes(own_); }

 private:
  const Rows& rows_;
  const Norm& norm_;
  int degree_;
  Budget& budget_;
  linalg::Elimination order_;
  /// Of a cell's weights, those that take part.
  std::vector<Index> kept_;
  int own_ = 0;
  double factor_flops_ = 0;
  std::optional<linalg::FrontalCholesky> factor_;
  /// The factor is that for weights over these, so that fields of any size have like pivots.
  Vector scales_;
  int factored_version_ = 0;
  double wasted_flops_ = 0;
};

}  // namespace jetpinn::space
