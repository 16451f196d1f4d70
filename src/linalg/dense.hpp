#pragma once

#include <Eigen/Core>

#include "linalg/index.hpp"

namespace jetpinn {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

}  // namespace jetpinn

// Dense algebra on the host's workers. Symmetric matrices use their lower triangle.
namespace jetpinn::linalg {

/// gram += factor · a·aᵀ, with the products in `Real`. It may also change the upper triangle.
template <class Real = double>
void add_outer_product(const Eigen::Ref<const Matrix>& a, double factor, Eigen::Ref<Matrix> gram);

void sum_over_ranks(Matrix& symmetric);

/// a·b, or aᵀ·b.
Matrix product(const Eigen::Ref<const Matrix>& a, const Eigen::Ref<const Matrix>& b);
Matrix transposed_product(const Eigen::Ref<const Matrix>& a, const Eigen::Ref<const Matrix>& b);

/// Overwrites the matrix with its Cholesky factor. False if it is not positive definite.
bool cholesky(Matrix& matrix);
/// Overwrites b with (L·Lᵀ)⁻¹·b.
void solve_factored(const Matrix& factor, Eigen::Ref<Matrix> b);

/// Eigenvalues in descending order, and their vectors as columns.
struct Spectrum {
  Vector values;
  Matrix vectors;
};
Spectrum spectrum(const Matrix& symmetric);

}  // namespace jetpinn::linalg
