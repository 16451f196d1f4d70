#pragma once

#include <vector>

#include "linalg/dense.hpp"
#include "simd/batch.hpp"

// Dense algebra on matrices of some dozens to some hundreds of rows, where packing the operands
// would cost as much as multiplying them.
namespace jetpinn::linalg {

/// A matrix whose columns are aligned and filled up with zeros to whole batches.
using PaddedView = Eigen::Map<Matrix, 0, Eigen::OuterStride<>>;

/// Storage for one such matrix at a time.
class Padded {
 public:
  PaddedView zeros(Index rows, Index columns);
  void release_if_large();

 private:
  std::vector<double, xsimd::aligned_allocator<double, simd::cache_line>> values_;
};

/// gram += a·aᵀ on the lower triangle, and on some of the upper.
void add_gram(const PaddedView& a, PaddedView& gram);

/// Cholesky's elimination of the first variables, on the lower triangle: their columns become those
/// of L, and the rest their Schur complement. A pivot is kept above the rounding of its diagonal.
void eliminate(PaddedView& matrix, Index pivots);

}  // namespace jetpinn::linalg
