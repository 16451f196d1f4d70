#pragma once

#include <functional>

#include "linalg/dense.hpp"
#include "optimize/objective.hpp"

namespace jetpinn::optimize {

/// A Jacobian at one point. It is kept whole if it is small, and otherwise made again a block of
/// rows at a time, so that memory does not grow with the rows.
class Jacobian {
 public:
  /// Holds Jᵀ: one column for each row of the block.
  using Block = Eigen::Ref<const Matrix>;

  explicit Jacobian(LeastSquares& problem) : problem_(problem) {}
  static double bytes(Index rows, Index columns);

  void move_to(const double* x);
  [[nodiscard]] bool is_whole() const;
  [[nodiscard]] Share share() const { return share_; }
  /// Over this rank's share.
  void for_each_block(const std::function<void(Index first_row, const Block&)>& visit);

  /// J·v, where v has a row for each of the first columns of J.
  Matrix times(const Matrix& v);
  /// Jᵀ·u, for the first `columns` columns of J.
  Matrix transposed_times(const Matrix& u, Index columns);

 private:
  LeastSquares& problem_;
  Vector x_;
  Share share_;
  Matrix block_;
  bool filled_ = false;
};

}  // namespace jetpinn::optimize
