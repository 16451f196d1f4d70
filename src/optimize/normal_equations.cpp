#include "optimize/normal_equations.hpp"

#include <algorithm>
#include <vector>

namespace jetpinn::optimize {

double NormalEquations::bytes(Index rows, Index columns) {
  const auto size = static_cast<double>(columns);
  return 2 * sizeof(double) * size * size + Jacobian::bytes(rows, columns);
}

class NormalEquations::HostGram final : public Gram {
 public:
  Matrix matrix;

  [[nodiscard]] double trace() const override { return matrix.trace(); }
  bool factor(double damping) override {
    factor_.resizeLike(matrix);
    factor_.triangularView<Eigen::Lower>() = matrix;
    factor_.diagonal().array() += damping;
    return linalg::cholesky(factor_);
  }
  void solve(double* b, Index columns) override {
    linalg::solve_factored(factor_, Eigen::Map<Matrix>(b, factor_.rows(), columns));
  }

 private:
  Matrix factor_;
};

void NormalEquations::linearize(const double* x, Form form) {
  jacobian_.move_to(x);
  by_rows_ = form != Form::columns && problem_.rows() < columns_ && jacobian_.is_whole();
  parallel::Race* race = by_rows_ ? nullptr : problem_.gram_race();
  if (race != nullptr && race->is_due(static_cast<double>(problem_.rows() * columns_ * columns_))) {
    // With so much damping, even a sum in float32 gives the step to a few digits.
    constexpr double damping = 1e-3;
    constexpr double tolerance = 1e-3;
    const auto trial = [&](bool on_device) {
      jacobian_.move_to(x);
      make_gram(x, form, on_device);
      if (!factor(damping * trace())) return std::vector(columns_, 0.0);
      const Matrix change = step(Matrix::Ones(problem_.rows(), 1));
      return std::vector(change.data(), change.data() + change.size());
    };
    race->run(trial, tolerance);
  }
  make_gram(x, form, race != nullptr && race->on_device());
}

void NormalEquations::make_gram(const double* x, Form form, bool on_device) {
  constexpr Index large = 400;
  gram_.reset();
  if (on_device) {
    gram_ = problem_.device_gram(x, jacobian_.share(), columns_);
    return;
  }
  if (!on_host_) on_host_ = std::make_shared<HostGram>();
  gram_ = on_host_;
  const bool single = !by_rows_ && form == Form::rough && columns_ > large;
  Matrix& gram = on_host_->matrix;
  const Index size = by_rows_ ? problem_.rows() : columns_;
  gram.setZero(size, size);
  jacobian_.for_each_block([&](Index /*first*/, const Jacobian::Block& block) {
    if (by_rows_) {
      linalg::add_outer_product(Matrix(block.topRows(columns_).transpose()), 1.0, gram);
    } else {
      (single ? linalg::add_outer_product<float>
              : linalg::add_outer_product<double>)(block.topRows(columns_), 1.0, gram);
    }
  });
  if (jacobian_.share().is_partial) linalg::sum_over_ranks(gram);
  // Rounding leaves errors in proportion to the diagonal, and this much keeps the sum definite.
  if (single) gram.diagonal() *= 1 + 1e-6;
}

Matrix NormalEquations::step(const Matrix& residuals) {
  if (by_rows_) return -jacobian_.transposed_times(solve(residuals), columns_);
  if (!gram_->holds_jacobian()) return -solve(jacobian_.transposed_times(residuals, columns_));
  Matrix steps(columns_, residuals.cols());
  gram_->least_squares(residuals.data(), residuals.cols(), steps.data());
  return -steps;
}

Matrix NormalEquations::solve(Matrix b) const {
  gram_->solve(b.data(), b.cols());
  return b;
}

}  // namespace jetpinn::optimize
