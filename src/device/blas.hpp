#pragma once

// Dense algebra in the device's memory, column-major as in BLAS: cuBLAS and cuSOLVER on a GPU, and
// Eigen where the host stands in for one. Symmetric matrices use their lower triangle.
namespace jetpinn::device {

template <class Real>
struct Operand {
  const Real* data = nullptr;
  int stride = 0;
  bool transposed = false;
};

/// c (+)= a·b, which is `rows` by `columns`.
template <class Real>
void multiply(int rows, int columns, int depth, Operand<Real> a, Operand<Real> b, bool accumulate,
              Real* c, int c_stride);

/// gram += a·aᵀ, where a is `size` by `depth`.
void add_outer_product(int size, int depth, const double* a, int a_stride, double* gram);

/// Overwrites the matrix with its factor, and waits. False if it is not positive definite.
bool cholesky(int size, double* matrix);
/// Overwrites b with (L·Lᵀ)⁻¹·b.
void solve_factored(int size, const double* factor, int columns, double* b);

}  // namespace jetpinn::device
