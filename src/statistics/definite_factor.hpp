#pragma once

#include <memory>

#include "linalg/dense.hpp"

namespace jetpinn::statistics {

/// Cholesky's factor of a normal matrix. That of many experiments with unknowns of their own is
/// sparse, and is factored so.
class DefiniteFactor {
 public:
  /// Where rounding has left the matrix indefinite, its diagonal is raised as far as it takes.
  explicit DefiniteFactor(const Matrix& matrix);

  [[nodiscard]] Matrix solve(const Matrix& right_hand_sides) const;
  /// The least pivot of the matrix scaled to a diagonal of ones; 0 if that had to be raised.
  [[nodiscard]] double least_pivot() const { return least_pivot_; }

 private:
  struct Sparse;

  Vector scales_;
  Matrix dense_;
  std::shared_ptr<Sparse> sparse_;
  double least_pivot_ = 0;
};

}  // namespace jetpinn::statistics
