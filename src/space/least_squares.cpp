#include "space/least_squares.hpp"

#include <algorithm>
#include <cmath>

namespace jetpinn::space {
namespace {

/// Substitution waits on memory: a byte of the factor takes as long as so many operations.
constexpr double flops_per_byte = 3;

}  // namespace

LeastSquares::LeastSquares(const Rows& rows, const Norm& norm, int degree, Budget& budget)
    : rows_(rows), norm_(norm), degree_(degree), budget_(budget), order_(rows.elimination(degree)) {
  const Units& units = rows.mesh.d.units;
  for (Index weight = 0; weight < rows.mesh.d.weights_per_cell(); ++weight) {
    if (total_order(units.degrees[weight % units.count()]) <= degree) kept_.push_back(weight);
  }
  own_ = static_cast<int>(kept_.size());
  // Filling and moving the blocks takes about as long as the arithmetic.
  constexpr double overhead = 2;
  factor_flops_ =
      overhead * (order_.flops(own_) + static_cast<double>(rows.residual.size()) * own_ * own_);
}

Matrix LeastSquares::precondition(const Matrix& right) {
  if (!factor_) {
    scales_.resize(own_);
    for (int i = 0; i < own_; ++i) scales_[i] = norm_.sizes[kept_[i] / rows_.mesh.d.units.count()];
    factor_.emplace(order_, own_, [&](int cell, linalg::FrontalCholesky::Element& element) {
      rows_.fill(cell, degree_, element);
      for (int i = 0; i < own_; ++i) {
        element.col(i) *= scales_[i];
        element.col(i).head(own_).array() *= scales_.array();
      }
    });
    factored_version_ = rows_.version();
    wasted_flops_ = 0;
    budget_.spend(factor_flops_);
  }
  Matrix own = right(kept_, Eigen::all);
  own.array().colwise() *= scales_.array();
  factor_->solve(own);
  own.array().colwise() *= scales_.array();
  budget_.spend(flops_per_byte * bytes() + 2 * rows_.product_flops());
  if (own_ == right.rows()) return own;
  Matrix all = Matrix::Zero(right.rows(), right.cols());
  all(kept_, Eigen::all) = own;
  return all;
}

Matrix LeastSquares::minimize(Vector& rows, Precision precision) {
  constexpr int most_iterations = 40;
  // A step that takes no more than this share off the sum of squares works on rounding.
  constexpr double rounding = 1e-15;
  const double iteration_flops = flops_per_byte * bytes() + 2 * rows_.product_flops();
  Matrix x = Matrix::Zero(rows_.mesh.d.weights_per_cell(), rows_.mesh.size());
  Matrix direction;
  double last_product = 0;
  double length = 1;
  for (int iteration = 0; iteration < most_iterations && !budget_.is_over(); ++iteration) {
    if (wasted_flops_ > factor_flops_ && factored_version_ != rows_.version()) {
      factor_.reset();
      last_product = 0;
      length = 1;
    }
    const Matrix descent = -rows_.transposed_times(rows);
    const Matrix change = precondition(descent);
    const double product = descent.cwiseProduct(change).sum();
    if (!(product > 0)) break;
    if (iteration > 0) {
      const double allowed = std::max(precision.absolute, precision.relative * norm_(x));
      if (std::max(length, 1.0) * norm_(change) <= allowed) break;
      wasted_flops_ += iteration_flops;
    }
    direction = last_product > 0 ? Matrix(change + product / last_product * direction) : change;
    last_product = product;
    const Vector response = rows_.times(direction);
    const double gain = -response.dot(rows);
    length = gain / response.squaredNorm();
    if (!(length > 0)) break;
    x += length * direction;
    rows += length * response;
    if (length * gain < rounding * rows.squaredNorm()) break;
  }
  return x;
}

}  // namespace jetpinn::space
