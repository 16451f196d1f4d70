#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "linalg/dense.hpp"

namespace jetpinn::linalg {

/// Solves square systems made of equal square blocks in a fixed pattern. The pattern is put in
/// block triangular form, and each diagonal part gets a dense or a sparse LU, as suits it.
class BlockSolver {
 public:
  /// For each block, its row and column. They must be distinct, and every diagonal one be there.
  using Pattern = std::vector<std::pair<int, int>>;

  BlockSolver(int count, int block_size, Pattern pattern);
  ~BlockSolver();
  BlockSolver(const BlockSolver&) = delete;
  BlockSolver& operator=(const BlockSolver&) = delete;

  /// The blocks side by side, in the pattern's order.
  Matrix& blocks() { return blocks_; }

  /// Where the matrix is singular, solutions will not be finite.
  void factor();
  void solve(Eigen::Ref<Matrix> right_hand_sides);

  /// Roughly, the multiply-adds of one factorisation.
  [[nodiscard]] double cost() const { return cost_; }

 private:
  struct Part;

  int size_;
  Pattern pattern_;
  Matrix blocks_;
  /// In the order of solution.
  std::vector<std::unique_ptr<Part>> parts_;
  /// For each block row, its position within its part.
  std::vector<int> position_;
  double cost_ = 0;
};

}  // namespace jetpinn::linalg
