#include "optimize/normal_equations.hpp"

#include <algorithm>

namespace jetpinn::optimize {

double NormalEquations::bytes(Index rows, Index columns) {
  const auto size = static_cast<double>(columns);
  return (2 * sizeof(double) + sizeof(float)) * size * size + Jacobian::bytes(rows, columns);
}

void NormalEquations::linearize(const double* x, Form form) {
  constexpr Index large = 400;
  jacobian_.move_to(x);
  by_rows_ = form != Form::columns && problem_.rows() < columns_ && jacobian_.is_whole();
  if (!by_rows_ && form == Form::rough && columns_ > large) {
    sum_in_single_precision();
    return;
  }
  const Index size = by_rows_ ? problem_.rows() : columns_;
  gram_.setZero(size, size);
  jacobian_.for_each_block([&](Index /*first*/, const Jacobian::Block& block) {
    if (by_rows_) {
      add_outer_product(Matrix(block.topRows(columns_).transpose()), 1.0, gram_);
    } else {
      add_outer_product(block.topRows(columns_), 1.0, gram_);
    }
  });
}

void NormalEquations::sum_in_single_precision() {
  constexpr Index chunk = 768;
  Eigen::MatrixXf gram = Eigen::MatrixXf::Zero(columns_, columns_);
  Eigen::MatrixXf rows;
  jacobian_.for_each_block([&](Index /*first*/, const Jacobian::Block& block) {
    for (Index first = 0; first < block.cols(); first += chunk) {
      rows = block.block(0, first, columns_, std::min(chunk, block.cols() - first)).cast<float>();
      add_outer_product(rows, 1.0F, gram);
    }
  });
  gram_ = gram.cast<double>();
  // Rounding leaves errors in proportion to the diagonal, and this much keeps the sum definite.
  gram_.diagonal() *= 1 + 1e-6;
}

bool NormalEquations::factor(double damping) {
  factor_ = gram_;
  factor_.diagonal().array() += damping;
  return cholesky(factor_);
}

Matrix NormalEquations::step(const Matrix& residuals) {
  if (by_rows_) return -jacobian_.transposed_times(solve(residuals), columns_);
  return -solve(jacobian_.transposed_times(residuals, columns_));
}

Matrix NormalEquations::solve(Matrix b) const {
  solve_factored(factor_, b);
  return b;
}

}  // namespace jetpinn::optimize
