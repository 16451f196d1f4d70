#include "linalg/small.hpp"

#include <cmath>
#include <utility>

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>

namespace jetpinn::linalg {

struct MinimumNorm::Factors : Eigen::CompleteOrthogonalDecomposition<Matrix> {};

MinimumNorm::MinimumNorm(const Matrix& matrix, double threshold) : columns_(matrix.cols()) {
  if (matrix.size() == 0 || matrix.isZero(0)) return;
  const auto factors = std::make_shared<Factors>();
  factors->setThreshold(threshold);
  factors->compute(matrix);
  factors_ = factors;
}

Matrix MinimumNorm::solve(const Matrix& right_hand_sides) const {
  // Eigen's triangular solve takes a reference to the first entry, even where there is none.
  if (!factors_ || right_hand_sides.size() == 0)
    return Matrix::Zero(columns_, right_hand_sides.cols());
  return factors_->solve(right_hand_sides);
}

Matrix MinimumNorm::null_space() const {
  if (!factors_) return Matrix::Identity(columns_, columns_);
  const Index nullity = columns_ - factors_->rank();
  if (nullity == 0) return Matrix(columns_, 0);
  // A·P = Q·[T 0; 0 0]·Z.
  return factors_->colsPermutation() * factors_->matrixZ().bottomRows(nullity).transpose();
}

Matrix orthonormal_columns(const Matrix& columns) {
  return Eigen::HouseholderQR<Matrix>(columns).householderQ() *
         Matrix::Identity(columns.rows(), columns.cols());
}

Matrix solve_square(const Matrix& a, const Matrix& b) {
  return a.partialPivLu().solve(b);
}

double spectral_abscissa(Matrix square) {
  // Osborne's balancing: a matrix in mixed units would lose its small eigenvalues to rounding.
  constexpr int sweeps = 3;
  for (Index turn = 0; turn < sweeps * square.rows(); ++turn) {
    const Index i = turn % square.rows();
    const double diagonal = std::exchange(square(i, i), 0);
    const double factor = std::sqrt(square.row(i).lpNorm<1>() / square.col(i).lpNorm<1>());
    square.col(i) *= std::isnormal(factor) ? factor : 0;
    square.row(i) *= std::isnormal(factor) ? 1 / factor : 0;
    square(i, i) = diagonal;
  }
  return Eigen::EigenSolver<Matrix>(square, false).eigenvalues().real().maxCoeff();
}

}  // namespace jetpinn::linalg
