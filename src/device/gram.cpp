#include "device/gram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/blas.hpp"
#include "linalg/dense.hpp"

namespace jetpinn::device {

void Gram::start(Index size, Index stride) {
  size_ = static_cast<int>(size);
  stride_ = static_cast<int>(stride);
  blocks_ = 0;
  clear(gram_.reserve(size * size), size * size * sizeof(double));
  factor_.reserve(size * size);
  diagonal_.reserve(size);
  damped_.reserve(size);
}

double* Gram::rows(Index count) {
  row_count_ = static_cast<int>(count);
  return rows_.reserve(count * stride_);
}

void Gram::add() {
  add_outer_product(size_, row_count_, rows_.data(), stride_, gram_.data());
  ++blocks_;
}

void Gram::finish(bool shared) {
  is_shared_ = shared;
  if (shared) {
    Matrix sum(size_, size_);
    download(sum.data(), gram_.data(), sum.size() * sizeof(double));
    wait();
    linalg::sum_over_ranks(sum);
    upload(gram_.data(), sum.data(), sum.size() * sizeof(double));
    wait();
  }
  copy_block(diagonal_.data(), 1, gram_.data(), size_ + 1, size_, 1);
  wait();
}

double Gram::trace() const {
  return std::accumulate(diagonal_.data(), diagonal_.data() + size_, 0.0);
}

bool Gram::factor(double damping) {
  if (!std::isfinite(trace() + damping)) return false;
  for (int i = 0; i < size_; ++i) damped_.data()[i] = diagonal_.data()[i] + damping;
  copy_block(factor_.data(), size_, gram_.data(), size_, size_, size_);
  copy_block(factor_.data(), size_ + 1, damped_.data(), 1, size_, 1);
  cholesky(size_, factor_.data(), work_, status_.reserve(1));
  wait();
  return *status_.data() == 0;
}

void Gram::solve(double* b, Index columns) {
  if (size_ * columns == 0) return;
  upload(right_side_.reserve(size_ * columns), b, size_ * columns * sizeof(double));
  solve_to(b, columns);
}

void Gram::least_squares(const double* residuals, Index columns, double* steps) {
  if (size_ * columns == 0) return;
  upload(residuals_.reserve(row_count_ * columns), residuals,
         row_count_ * columns * sizeof(double));
  multiply(size_, static_cast<int>(columns), row_count_, rows_.data(), stride_, residuals_.data(),
           right_side_.reserve(size_ * columns));
  solve_to(steps, columns);
}

void Gram::solve_to(double* result, Index columns) {
  const Index count = size_ * columns;
  solve_factored(size_, factor_.data(), static_cast<int>(columns), right_side_.data());
  download(solution_.reserve(count), right_side_.data(), count * sizeof(double));
  wait();
  std::copy_n(solution_.data(), count, result);
}

}  // namespace jetpinn::device
