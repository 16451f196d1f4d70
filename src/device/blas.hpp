#pragma once

#include "device/memory.hpp"

// Dense algebra in the device's memory, column-major as in BLAS: cuBLAS and cuSOLVER on a GPU, and
// Eigen where the host stands in for one. Symmetric matrices use their lower triangle.
namespace jetpinn::device {

/// c = a·b, which is `rows` by `columns`.
void multiply(int rows, int columns, int depth, const double* a, int a_stride, const double* b,
              double* c);

/// gram += a·aᵀ, where a is `size` by `depth`.
void add_outer_product(int size, int depth, const double* a, int a_stride, double* gram);

/// Overwrites the matrix with its factor. The pinned `status` becomes 0 if it is positive definite.
void cholesky(int size, double* matrix, Buffer<double>& work, int* status);
/// Overwrites b with (L·Lᵀ)⁻¹·b.
void solve_factored(int size, const double* factor, int columns, double* b);

}  // namespace jetpinn::device
