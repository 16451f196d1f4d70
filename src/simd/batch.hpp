#pragma once

#include <cstddef>
#include <vector>

#include <xsimd/xsimd.hpp>

namespace jetpinn::simd {

template <class Real>
using Batch = xsimd::batch<Real>;

template <class Real>
inline constexpr int lanes = static_cast<int>(Batch<Real>::size);

template <class Real>
constexpr int batch_count(int columns) {
  return (columns + lanes<Real> - 1) / lanes<Real>;
}

inline constexpr int cache_line = 64;

/// A row-major matrix whose rows are whole batches. The padding starts as zeros.
template <class Real>
class PaddedMatrix {
 public:
  PaddedMatrix() = default;
  PaddedMatrix(int rows, int columns)
      : batches_(batch_count<Real>(columns)), stride_(batches_ * lanes<Real>) {
    // Rows a large power of two apart would all fall into the same few cache sets.
    constexpr int line = cache_line / sizeof(Real);
    if (stride_ % (8 * line) == 0) stride_ += line;
    values_.resize(static_cast<std::size_t>(rows) * stride_);
  }

  [[nodiscard]] int batches() const { return batches_; }
  [[nodiscard]] int stride() const { return stride_; }
  [[nodiscard]] Real* row(std::ptrdiff_t index) { return values_.data() + index * stride_; }
  [[nodiscard]] const Real* row(std::ptrdiff_t index) const {
    return values_.data() + index * stride_;
  }

 private:
  int batches_ = 0;
  int stride_ = 0;
  std::vector<Real, xsimd::aligned_allocator<Real, cache_line>> values_;
};

}  // namespace jetpinn::simd
