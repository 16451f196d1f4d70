#include "statistics/definite_factor.hpp"

#include <cmath>

#include <Eigen/SparseCholesky>

namespace jetpinn::statistics {

struct DefiniteFactor::Sparse : Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> {};

DefiniteFactor::DefiniteFactor(const Matrix& matrix)
    : scales_(matrix.diagonal().unaryExpr([](double entry) {
        return std::isnormal(entry) && entry > 0 ? 1 / std::sqrt(entry) : 1;
      })) {
  constexpr Index least_sparse_size = 64;
  constexpr Index most_filled_one_in = 8;
  constexpr double least_shift = 1e-14;
  constexpr int most_shifts = 10;
  const Index size = matrix.rows();
  if (size >= least_sparse_size &&
      (matrix.array() != 0).count() * most_filled_one_in < matrix.size()) {
    sparse_ = std::make_shared<Sparse>();
    const Eigen::SparseMatrix<double> entries = matrix.sparseView();
    sparse_->compute(scales_.asDiagonal() * entries * scales_.asDiagonal());
    if (sparse_->info() == Eigen::Success && sparse_->vectorD().minCoeff() > 0) {
      least_pivot_ = sparse_->vectorD().minCoeff();
      return;
    }
    sparse_.reset();
  }
  for (int turn = 0; turn < most_shifts && size > 0; ++turn) {
    dense_ = scales_.asDiagonal() * matrix * scales_.asDiagonal();
    if (turn > 0) dense_.diagonal().array() += least_shift * std::pow(100, turn - 1);
    if (!linalg::cholesky(dense_)) continue;
    if (turn == 0) least_pivot_ = std::pow(dense_.diagonal().minCoeff(), 2);
    return;
  }
  dense_.setConstant(NAN);
}

Matrix DefiniteFactor::solve(const Matrix& right_hand_sides) const {
  Matrix scaled = scales_.asDiagonal() * right_hand_sides;
  if (sparse_) return scales_.asDiagonal() * Matrix(sparse_->solve(scaled));
  linalg::solve_factored(dense_, scaled);
  return scales_.asDiagonal() * scaled;
}

}  // namespace jetpinn::statistics
