#include <Eigen/Cholesky>

#include "device/blas.hpp"

namespace jetpinn::device {
namespace {

template <class Real>
using Dense = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;

template <class Real>
Dense<Real> copy_of(Operand<Real> a, int rows, int columns) {
  using Steps = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<const Dense<Real>, 0, Steps>(
      a.data, rows, columns, a.transposed ? Steps(1, a.stride) : Steps(a.stride, 1));
}

}  // namespace

template <class Real>
void multiply(int rows, int columns, int depth, Operand<Real> a, Operand<Real> b, bool accumulate,
              Real* c, int c_stride) {
  Eigen::Map<Dense<Real>, 0, Eigen::OuterStride<>> result(c, rows, columns, c_stride);
  if (!accumulate) result.setZero();
  result.noalias() += copy_of(a, rows, depth) * copy_of(b, depth, columns);
}

template void multiply(int, int, int, Operand<float>, Operand<float>, bool, float*, int);
template void multiply(int, int, int, Operand<double>, Operand<double>, bool, double*, int);

void add_outer_product(int size, int depth, const double* a, int a_stride, double* gram) {
  multiply<double>(size, size, depth, {a, a_stride}, {a, a_stride, true}, true, gram, size);
}

bool cholesky(int size, double* matrix) {
  Eigen::Map<Dense<double>> factor(matrix, size, size);
  return Eigen::LLT<Eigen::Ref<Dense<double>>>(factor).info() == Eigen::Success;
}

void solve_factored(int size, const double* factor, int columns, double* b) {
  const Eigen::Map<const Dense<double>> lower(factor, size, size);
  Eigen::Map<Dense<double>> result(b, size, columns);
  lower.triangularView<Eigen::Lower>().solveInPlace(result);
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(result);
}

}  // namespace jetpinn::device
