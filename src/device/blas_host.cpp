#include <Eigen/Cholesky>

#include "device/blas.hpp"
#include "linalg/dense.hpp"

namespace jetpinn::device {

using Strided = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>;

void multiply(int rows, int columns, int depth, const double* a, int a_stride, const double* b,
              double* c) {
  Eigen::Map<Matrix>(c, rows, columns).noalias() =
      Strided(a, rows, depth, a_stride) * Eigen::Map<const Matrix>(b, depth, columns);
}

void add_outer_product(int size, int depth, const double* a, int a_stride, double* gram) {
  const Strided rows(a, size, depth, a_stride);
  Eigen::Map<Matrix>(gram, size, size).noalias() += rows * rows.transpose();
}

void cholesky(int size, double* matrix, Buffer<double>& /*work*/, int* status) {
  Eigen::Map<Matrix> factor(matrix, size, size);
  *status = Eigen::LLT<Eigen::Ref<Matrix>>(factor).info() == Eigen::Success ? 0 : 1;
}

void solve_factored(int size, const double* factor, int columns, double* b) {
  const Eigen::Map<const Matrix> lower(factor, size, size);
  Eigen::Map<Matrix> result(b, size, columns);
  lower.triangularView<Eigen::Lower>().solveInPlace(result);
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(result);
}

}  // namespace jetpinn::device
