#pragma once

#include <memory>

#include "linalg/dense.hpp"

// Factorisations of small matrices, on one thread.
namespace jetpinn::linalg {

/// Least squares of least norm, for a matrix of any shape and rank.
class MinimumNorm {
 public:
  /// A pivot below `threshold` times the largest counts as zero.
  MinimumNorm(const Matrix& matrix, double threshold);

  [[nodiscard]] Matrix solve(const Matrix& right_hand_sides) const;
  /// Orthonormal columns.
  [[nodiscard]] Matrix null_space() const;

 private:
  struct Factors;

  Index columns_;
  /// Null for a matrix of zeros.
  std::shared_ptr<const Factors> factors_;
};

/// Orthonormal columns with the span of these, which must be independent.
Matrix orthonormal_columns(const Matrix& columns);

/// a⁻¹·b.
Matrix solve_square(const Matrix& a, const Matrix& b);

/// The largest real part among the eigenvalues.
double spectral_abscissa(Matrix square);

}  // namespace jetpinn::linalg
