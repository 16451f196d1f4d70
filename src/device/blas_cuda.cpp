#include <stdexcept>
#include <string>
#include <type_traits>

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "device/blas.hpp"
#include "device/memory.hpp"

namespace jetpinn::device {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

template <class Status>
void check(Status status) {
  if (status == 0) return;
  const std::string library = std::is_same_v<Status, cublasStatus_t> ? "cuBLAS" : "cuSOLVER";
  throw std::runtime_error(library + " failed with status " + std::to_string(status));
}

/// Handles are slow to make, and cannot be destroyed once CUDA has shut down, so they are kept.
template <class Handle, class Status>
Handle on_stream(Status (*create)(Handle*), Status (*set_stream)(Handle, cudaStream_t)) {
  thread_local Handle handle = nullptr;
  if (handle == nullptr) check(create(&handle));
  check(set_stream(handle, static_cast<cudaStream_t>(stream())));
  return handle;
}

cublasHandle_t blas() {
  return on_stream(cublasCreate, cublasSetStream);
}

cusolverDnHandle_t solver() {
  return on_stream(cusolverDnCreate, cusolverDnSetStream);
}

}  // namespace

void multiply(int rows, int columns, int depth, const double* a, int a_stride, const double* b,
              double* c) {
  const double one = 1;
  const double zero = 0;
  check(cublasDgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, rows, columns, depth, &one, a, a_stride, b,
                    depth, &zero, c, rows));
}

void add_outer_product(int size, int depth, const double* a, int a_stride, double* gram) {
  const double one = 1;
  check(cublasDsyrk(blas(), lower, CUBLAS_OP_N, size, depth, &one, a, a_stride, &one, gram, size));
}

void cholesky(int size, double* matrix, Buffer<double>& work, int* status) {
  int length = 0;
  check(cusolverDnDpotrf_bufferSize(solver(), lower, size, matrix, size, &length));
  // The status goes after the workspace.
  auto* on_device = reinterpret_cast<int*>(work.reserve(length + 1) + length);
  check(cusolverDnDpotrf(solver(), lower, size, matrix, size, work.data(), length, on_device));
  download(status, on_device, sizeof(int));
}

void solve_factored(int size, const double* factor, int columns, double* b) {
  const double one = 1;
  for (const cublasOperation_t operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    check(
        columns == 1
            ? cublasDtrsv(blas(), lower, operation, CUBLAS_DIAG_NON_UNIT, size, factor, size, b, 1)
            : cublasDtrsm(blas(), CUBLAS_SIDE_LEFT, lower, operation, CUBLAS_DIAG_NON_UNIT, size,
                          columns, &one, factor, size, b, size));
  }
}

}  // namespace jetpinn::device
