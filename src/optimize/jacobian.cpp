#include "optimize/jacobian.hpp"

#include <algorithm>

#include "parallel/ranks.hpp"

namespace jetpinn::optimize {
namespace {

constexpr Index whole_entries = Index{4} << 20;
constexpr Index block_rows = 1536;

bool is_cached(const LeastSquares& problem) {
  return problem.rows() * problem.size() <= 200'000;
}

Index rows_held(Index rows, Index columns) {
  return rows * columns <= whole_entries ? rows : std::min(rows, block_rows);
}

}  // namespace

double Jacobian::bytes(Index rows, Index columns) {
  return static_cast<double>(rows_held(rows, columns) * columns) * sizeof(double);
}

void Jacobian::move_to(const double* x) {
  const Index rows = problem_.rows();
  x_ = Eigen::Map<const Vector>(x, problem_.size());
  share_ = {0, rows};
  if (parallel::rank_count() > 1 && rows >= problem_.size() && !is_cached(problem_)) {
    const auto edge = [&](int rank) {
      return problem_.boundary(rows * rank / parallel::rank_count());
    };
    share_ = {edge(parallel::rank()), edge(parallel::rank() + 1), true};
  }
  block_.resize(problem_.size(), rows_held(share_.last - share_.first, problem_.size()));
  filled_ = false;
}

bool Jacobian::is_whole() const {
  return block_.cols() == problem_.rows() && !share_.is_partial;
}

void Jacobian::for_each_block(const std::function<void(Index, const Block&)>& visit) {
  for (Index first = share_.first; first < share_.last;) {
    const Index room = std::min(block_.cols(), share_.last - first);
    const Index count = filled_ ? room : problem_.jacobian(x_.data(), first, room, block_.data());
    filled_ = block_.cols() == share_.last - share_.first;
    visit(first, block_.leftCols(count));
    first += count;
  }
}

Matrix Jacobian::times(const Matrix& v) {
  Matrix result = Matrix::Zero(problem_.rows(), v.cols());
  for_each_block([&](Index first, const Block& block) {
    result.middleRows(first, block.cols()) = linalg::transposed_product(block.topRows(v.rows()), v);
  });
  if (share_.is_partial) parallel::sum_over_ranks(result.data(), result.size());
  return result;
}

Matrix Jacobian::transposed_times(const Matrix& u, Index columns) {
  Matrix result = Matrix::Zero(problem_.size(), u.cols());
  // Reading a Jacobian that has left the cache costs more than a pass through the problem.
  if (!is_cached(problem_)) {
    for (Index k = 0; k < u.cols(); ++k)
      problem_.pull_back(x_.data(), u.col(k).data(), result.col(k).data());
    return result.topRows(columns);
  }
  result.conservativeResize(columns, Eigen::NoChange);
  for_each_block([&](Index first, const Block& block) {
    result += linalg::product(block.topRows(columns), u.middleRows(first, block.cols()));
  });
  return result;
}

}  // namespace jetpinn::optimize
