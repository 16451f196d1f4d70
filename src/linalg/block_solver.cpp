#include "linalg/block_solver.hpp"

#include <cmath>
#include <optional>

#include <Eigen/LU>
#include <Eigen/SparseLU>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>

namespace jetpinn::linalg {

/// Block rows that depend on one another.
struct BlockSolver::Part {
  using Sparse = Eigen::SparseMatrix<double>;

  std::vector<int> rows;
  /// Its blocks in its own columns, and in those of earlier parts.
  std::vector<int> own, coupling;
  Matrix matrix, gathered, solved;
  Eigen::PartialPivLU<Matrix> dense;
  std::optional<Eigen::SparseLU<Sparse>> sparse;
  bool analysed = false;
};

BlockSolver::BlockSolver(int count, int block_size, Pattern pattern)
    : size_(block_size),
      pattern_(std::move(pattern)),
      blocks_(block_size, block_size * static_cast<Index>(pattern_.size())),
      position_(count) {
  // A sparse LU is several times slower for each multiply-add.
  constexpr double densest_sparse = 0.2;
  // Tarjan's algorithm numbers a component after those that it depends on.
  const boost::adjacency_list<> graph(pattern_.begin(), pattern_.end(), count);
  std::vector<int> part_of(count);
  parts_.resize(boost::strong_components(graph, part_of.data()));
  for (auto& part : parts_) part = std::make_unique<Part>();
  for (int row = 0; row < count; ++row) {
    position_[row] = static_cast<int>(parts_[part_of[row]]->rows.size());
    parts_[part_of[row]]->rows.push_back(row);
  }
  for (int block = 0; block < static_cast<int>(pattern_.size()); ++block) {
    const auto [row, column] = pattern_[block];
    Part& part = *parts_[part_of[row]];
    (part_of[row] == part_of[column] ? part.own : part.coupling).push_back(block);
  }
  for (const auto& part : parts_) {
    const auto rows = static_cast<double>(part->rows.size());
    const auto filled = static_cast<double>(part->own.size());
    if (filled < densest_sparse * rows * rows) part->sparse.emplace();
    cost_ += std::pow(size_, 3) * (part->sparse ? filled * filled / rows : std::pow(rows, 3) / 3);
  }
}

BlockSolver::~BlockSolver() = default;

void BlockSolver::factor() {
  std::vector<Eigen::Triplet<double>> entries;
  for (const auto& part : parts_) {
    const Index size = size_ * static_cast<Index>(part->rows.size());
    if (!part->sparse) part->matrix.setZero(size, size);
    entries.clear();
    for (const int block : part->own) {
      const int top = size_ * position_[pattern_[block].first];
      const int left = size_ * position_[pattern_[block].second];
      const auto values = blocks_.middleCols(size_ * block, size_);
      if (!part->sparse) part->matrix.block(top, left, size_, size_) = values;
      for (int j = 0; part->sparse && j < size_; ++j) {
        for (int i = 0; i < size_; ++i) entries.emplace_back(top + i, left + j, values(i, j));
      }
    }
    if (!part->sparse) {
      part->dense.compute(part->matrix);
      continue;
    }
    Part::Sparse matrix(size, size);
    matrix.setFromTriplets(entries.begin(), entries.end());
    if (!std::exchange(part->analysed, true)) part->sparse->analyzePattern(matrix);
    part->sparse->factorize(matrix);
  }
}

void BlockSolver::solve(Eigen::Ref<Matrix> right_hand_sides) {
  // Below this many numbers, the blocked solve takes longer to pack them than to work.
  constexpr Index most_by_columns = 100;
  const auto rows = [&](int row) { return right_hand_sides.middleRows(size_ * row, size_); };
  for (const auto& part : parts_) {
    for (const int block : part->coupling) {
      rows(pattern_[block].first).noalias() -=
          blocks_.middleCols(size_ * block, size_) * rows(pattern_[block].second);
    }
    Matrix& gathered = part->gathered;
    Matrix& solved = part->solved;
    gathered.resize(size_ * static_cast<Index>(part->rows.size()), right_hand_sides.cols());
    for (const int row : part->rows) gathered.middleRows(size_ * position_[row], size_) = rows(row);
    if (!part->sparse && gathered.size() <= most_by_columns) {
      solved.resizeLike(gathered);
      for (Index c = 0; c < solved.cols(); ++c) solved.col(c) = part->dense.solve(gathered.col(c));
    } else if (!part->sparse) {
      solved = part->dense.solve(gathered);
    } else if (part->sparse->info() == Eigen::Success) {
      solved = part->sparse->solve(gathered);
    } else {
      solved.setConstant(gathered.rows(), gathered.cols(), NAN);
    }
    for (const int row : part->rows) rows(row) = solved.middleRows(size_ * position_[row], size_);
  }
}

}  // namespace jetpinn::linalg
