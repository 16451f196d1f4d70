#include "linalg/panels.hpp"

#include <algorithm>
#include <cmath>

#include "simd/tile_product.hpp"

namespace jetpinn::linalg {
namespace {

constexpr Index batch = simd::lanes<double>;

Index whole_batches(Index rows) {
  return (rows + batch - 1) / batch * batch;
}

/// target(i, j) += Σₖ a(i, k)·b(j, k) for `columns` columns j from `first` on, and the rows from
/// the batch that holds `first` on. The rows of `b` start at `first`.
void add_to_columns(const double* a, Index a_stride, const double* b, Index b_stride, Index depth,
                    Index first, Index columns, PaddedView& target) {
  const Index top = first / batch * batch;
  const simd::TileProduct<double> product{
      static_cast<int>(columns),
      static_cast<int>(depth),
      static_cast<int>(whole_batches(target.rows() - top) / batch),
      b,
      1,
      b_stride,
      a + top,
      a_stride,
      &target(top, first),
      target.outerStride(),
      true};
  product.run();
}

/// Subtracts from some columns what the finished columns `from` to `to` contribute.
void subtract_finished(PaddedView& matrix, Index from, Index to, Index first, Index columns) {
  if (to == from) return;
  thread_local Matrix negated;
  negated = -matrix.block(first, from, columns, to - from);
  add_to_columns(&matrix(0, from), matrix.outerStride(), negated.data(), columns, to - from, first,
                 columns, matrix);
}

}  // namespace

PaddedView Padded::zeros(Index rows, Index columns) {
  // Columns a large power of two apart would all fall into the same few cache sets.
  Index stride = whole_batches(rows);
  if (stride % 64 == 0) stride += 8;
  values_.assign(stride * columns, 0.0);
  return {values_.data(), rows, columns, Eigen::OuterStride<>(stride)};
}

void Padded::release_if_large() {
  constexpr std::size_t large = 1 << 20;
  if (values_.size() > large) values_ = decltype(values_)();
}

void add_gram(const PaddedView& a, PaddedView& gram) {
  constexpr Index deepest = 128;
  const Index stride = a.outerStride();
  for (Index from = 0; from < a.cols(); from += deepest) {
    const double* part = a.data() + from * stride;
    for (Index first = 0; first < a.rows(); first += 8) {
      add_to_columns(part, stride, part + first, stride, std::min(deepest, a.cols() - from), first,
                     std::min<Index>(8, a.rows() - first), gram);
    }
  }
}

void eliminate(PaddedView& matrix, Index pivots) {
  constexpr double rounding = 4e-15;
  constexpr Index narrow = 8;
  constexpr Index wide = 96;
  const Index size = matrix.rows();
  const Vector diagonal = matrix.diagonal().head(pivots);
  const double least = 1e-18 * diagonal.maxCoeff() + 1e-300;
  // Right-looking over wide panels, and left-looking within each.
  for (Index from = 0; from < pivots; from += wide) {
    const Index to = std::min(from + wide, pivots);
    for (Index first = from; first < to; first += narrow) {
      const Index last = std::min(first + narrow, to);
      subtract_finished(matrix, from, first, first, last - first);
      const Index height = whole_batches(size - first);
      const auto column = [&](Index j) { return Eigen::Map<Vector>(&matrix(first, j), height); };
      for (Index j = first; j < last; ++j) {
        const double floor = rounding * diagonal[j] + least;
        matrix(j, j) = std::abs(matrix(j, j)) + floor;
        column(j) *= 1 / std::sqrt(matrix(j, j));
        column(j).head(j - first).setZero();
        for (Index k = j + 1; k < last; ++k) column(k) -= matrix(k, j) * column(j);
      }
    }
    const Index rest = size - to;
    if (rest > 4 * wide) {
      add_outer_product(matrix.block(to, from, rest, to - from), -1.0,
                        matrix.bottomRightCorner(rest, rest));
      continue;
    }
    for (Index first = to; first < size; first = (first / narrow + 1) * narrow)
      subtract_finished(matrix, from, to, first,
                        std::min((first / narrow + 1) * narrow, size) - first);
  }
}

}  // namespace jetpinn::linalg
