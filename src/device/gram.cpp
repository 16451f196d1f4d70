#include "device/gram.hpp"

#include <cmath>
#include <numeric>

#include "device/blas.hpp"
#include "linalg/dense.hpp"

namespace jetpinn::device {

Gram::Gram(Index size) : size_(static_cast<int>(size)) {
  gram_.reserve(size * size);
  factor_.reserve(size * size);
  diagonal_.reserve(size);
  damped_.reserve(size);
}

void Gram::add(const double* rows, Index count, Index stride) {
  add_outer_product(size_, static_cast<int>(count), rows, static_cast<int>(stride), gram_.data());
}

void Gram::finish(bool shared) {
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
  return cholesky(size_, factor_.data());
}

void Gram::solve(double* b, Index columns) {
  const std::size_t bytes = size_ * columns * sizeof(double);
  if (bytes == 0) return;
  upload(right_side_.reserve(size_ * columns), b, bytes);
  solve_factored(size_, factor_.data(), static_cast<int>(columns), right_side_.data());
  download(b, right_side_.data(), bytes);
  wait();
}

}  // namespace jetpinn::device
