#include "optimize/jacobian.hpp"

#include <algorithm>

namespace jetpinn::optimize {
namespace {

constexpr Index whole_entries = Index{4} << 20;
constexpr Index cached_entries = 200'000;
constexpr Index block_rows = 1536;

Index rows_held(Index rows, Index columns) {
  return rows * columns <= whole_entries ? rows : std::min(rows, block_rows);
}

}  // namespace

double Jacobian::bytes(Index rows, Index columns) {
  return static_cast<double>(rows_held(rows, columns) * columns) * sizeof(double);
}

void Jacobian::move_to(const double* x) {
  x_ = Eigen::Map<const Vector>(x, problem_.size());
  block_.resize(problem_.size(), rows_held(problem_.rows(), problem_.size()));
  filled_ = false;
}

bool Jacobian::is_whole() const {
  return block_.cols() == problem_.rows();
}

void Jacobian::for_each_block(const std::function<void(Index, const Block&)>& visit) {
  for (Index first = 0; first < problem_.rows();) {
    const Index count =
        filled_ ? block_.cols() : problem_.jacobian(x_.data(), first, block_.cols(), block_.data());
    filled_ = is_whole();
    visit(first, block_.leftCols(count));
    first += count;
  }
}

Matrix Jacobian::times(const Matrix& v) {
  Matrix result(problem_.rows(), v.cols());
  for_each_block([&](Index first, const Block& block) {
    result.middleRows(first, block.cols()) = transposed_product(block.topRows(v.rows()), v);
  });
  return result;
}

Matrix Jacobian::transposed_times(const Matrix& u, Index columns) {
  Matrix result = Matrix::Zero(problem_.size(), u.cols());
  // Reading a Jacobian that has left the cache costs more than a pass through the problem.
  if (block_.size() > cached_entries) {
    for (Index k = 0; k < u.cols(); ++k)
      problem_.pull_back(x_.data(), u.col(k).data(), result.col(k).data());
    return result.topRows(columns);
  }
  result.conservativeResize(columns, Eigen::NoChange);
  for_each_block([&](Index first, const Block& block) {
    result += product(block.topRows(columns), u.middleRows(first, block.cols()));
  });
  return result;
}

}  // namespace jetpinn::optimize
