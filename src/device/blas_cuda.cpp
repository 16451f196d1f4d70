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

template <class Real>
void multiply(int rows, int columns, int depth, Operand<Real> a, Operand<Real> b, bool accumulate,
              Real* c, int c_stride) {
  const Real one = 1;
  const Real kept = accumulate ? 1 : 0;
  const auto call = [&](auto gemm) {
    check(gemm(blas(), a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
               b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, rows, columns, depth, &one, a.data,
               a.stride, b.data, b.stride, &kept, c, c_stride));
  };
  if constexpr (std::is_same_v<Real, float>) {
    call(cublasSgemm);
  } else {
    call(cublasDgemm);
  }
}

template void multiply(int, int, int, Operand<float>, Operand<float>, bool, float*, int);
template void multiply(int, int, int, Operand<double>, Operand<double>, bool, double*, int);

void add_outer_product(int size, int depth, const double* a, int a_stride, double* gram) {
  const double one = 1;
  check(cublasDsyrk(blas(), lower, CUBLAS_OP_N, size, depth, &one, a, a_stride, &one, gram, size));
}

bool cholesky(int size, double* matrix) {
  int length = 0;
  check(cusolverDnDpotrf_bufferSize(solver(), lower, size, matrix, size, &length));
  Buffer<double> work;
  Buffer<int> on_device;
  check(cusolverDnDpotrf(solver(), lower, size, matrix, size, work.reserve(length), length,
                         on_device.reserve(1)));
  int status = 0;
  download(&status, on_device.data(), sizeof status);
  wait();
  return status == 0;
}

void solve_factored(int size, const double* factor, int columns, double* b) {
  const double one = 1;
  for (const cublasOperation_t operation : {CUBLAS_OP_N, CUBLAS_OP_T}) {
    check(cublasDtrsm(blas(), CUBLAS_SIDE_LEFT, lower, operation, CUBLAS_DIAG_NON_UNIT, size,
                      columns, &one, factor, size, b, size));
  }
}

}  // namespace jetpinn::device
