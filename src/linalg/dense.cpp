#include "linalg/dense.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "parallel/ranks.hpp"
#include "parallel/workers.hpp"

namespace jetpinn::linalg {
namespace {

double flops(Index a, Index b, Index c) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

/// Calls `work(first, count)` on equal shares of `size` items.
template <class Work>
void for_each_share(const char* label, Index size, double total_flops, Work work) {
  const Index workers = std::min<Index>(parallel::worker_count(total_flops), size);
  if (workers == 0) return;
  parallel::for_each_worker(label, static_cast<int>(workers), [&](Index worker) {
    const Index first = size * worker / workers;
    work(first, size * (worker + 1) / workers - first);
  });
}

}  // namespace

void sum_over_ranks(Matrix& symmetric) {
  const Index size = symmetric.rows();
  Vector packed(size * (size + 1) / 2);
  const auto for_each_column = [&](auto visit) {
    for (Index j = 0, at = 0; j < size; at += size - j++) {
      visit(symmetric.col(j).tail(size - j), packed.segment(at, size - j));
    }
  };
  for_each_column([](auto column, auto part) { part = column; });
  parallel::sum_over_ranks(packed.data(), packed.size());
  for_each_column([](auto column, auto part) { column = part; });
}

Matrix product(const Eigen::Ref<const Matrix>& a, const Eigen::Ref<const Matrix>& b) {
  Matrix result(a.rows(), b.cols());
  for_each_share("jetpinn::product", a.rows(), 2 * flops(a.rows(), a.cols(), b.cols()),
                 [&](Index first, Index count) {
                   result.middleRows(first, count).noalias() = a.middleRows(first, count) * b;
                 });
  return result;
}

Matrix transposed_product(const Eigen::Ref<const Matrix>& a, const Eigen::Ref<const Matrix>& b) {
  Matrix result(a.cols(), b.cols());
  for_each_share("jetpinn::transposed_product", a.cols(), 2 * flops(a.rows(), a.cols(), b.cols()),
                 [&](Index first, Index count) {
                   result.middleRows(first, count).noalias() =
                       a.middleCols(first, count).transpose() * b;
                 });
  return result;
}

bool cholesky(Matrix& matrix) {
  const Index size = matrix.rows();
  const Index block = size <= 320 ? size : 128;
  for (Index first = 0; first < size; first += block) {
    const Index width = std::min(block, size - first);
    const Index below = size - first - width;
    Eigen::Ref<Matrix> diagonal = matrix.block(first, first, width, width);
    if (Eigen::LLT<Eigen::Ref<Matrix>>(diagonal).info() != Eigen::Success) return false;
    auto panel = matrix.block(first + width, first, below, width);
    for_each_share(
        "jetpinn::cholesky", below, flops(below, width, width), [&](Index row, Index count) {
          diagonal.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
              panel.middleRows(row, count));
        });
    add_outer_product(panel, -1.0, matrix.bottomRightCorner(below, below));
  }
  return std::isfinite(matrix.trace());
}

void solve_factored(const Matrix& factor, Eigen::Ref<Matrix> b) {
  const auto solve = [&](auto columns) {
    factor.triangularView<Eigen::Lower>().solveInPlace(columns);
    factor.transpose().triangularView<Eigen::Upper>().solveInPlace(columns);
  };
  for_each_share("jetpinn::solve", b.cols(), 2 * flops(b.rows(), b.rows(), b.cols()),
                 [&](Index first, Index count) {
                   if (count == 1) {
                     solve(b.col(first));
                   } else {
                     solve(b.middleCols(first, count));
                   }
                 });
}

Spectrum spectrum(const Matrix& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

}  // namespace jetpinn::linalg
