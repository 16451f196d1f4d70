#pragma once

#include <array>
#include <functional>
#include <vector>

#include "linalg/dense.hpp"

namespace jetpinn::linalg {

/// The order in which to eliminate a sum of dense elements. Each has variables of its own, and
/// links: blocks of variables that it shares with one other element.
class Elimination {
 public:
  struct Link {
    std::array<int, 2> elements{};
    int size = 0;
  };

  /// The first fronts are the elements. Each later one joins two, and eliminates their common
  /// links.
  struct Front {
    std::array<int, 2> parts{-1, -1};
    std::vector<int> eliminated{};
    /// Ascending.
    std::vector<int> kept{};
    int eliminated_size = 0;
    int kept_size = 0;
  };

  /// Always joins the two neighbours whose union has the least boundary.
  Elimination(int elements, std::vector<Link> links);

  [[nodiscard]] int elements() const { return elements_; }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] const std::vector<Front>& fronts() const { return fronts_; }
  /// Fronts that need only those of earlier levels.
  [[nodiscard]] const std::vector<std::vector<int>>& levels() const { return levels_; }

  /// Of a factorisation with so many variables in each element.
  [[nodiscard]] double flops(int own) const;
  [[nodiscard]] double bytes(int own) const;

 private:
  int elements_;
  std::vector<Link> links_;
  std::vector<Front> fronts_;
  std::vector<std::vector<int>> levels_;
};

/// Multifrontal Cholesky factorisation of a sum of elements.
class FrontalCholesky {
 public:
  /// An element's matrix, zero at first: its own variables, then its links in ascending order. Only
  /// the lower triangle counts.
  using Element = Eigen::Map<Matrix, 0, Eigen::OuterStride<>>;
  using Fill = std::function<void(int element, Element& matrix)>;

  /// Keeps a reference. A pivot lost to rounding is raised, so a singular matrix has a factor too.
  FrontalCholesky(const Elimination& order, int own, const Fill& fill);

  /// Solves in place, with a column for each element. The links' right-hand sides are zero.
  void solve(Matrix& x) const;

 private:
  void factor(int index, const Fill& fill, std::vector<Matrix>& updates);

  const Elimination& order_;
  int own_;
  /// For each front, the columns of L that it has eliminated.
  std::vector<Matrix> columns_;
  /// For each front, where its kept variables are in the front that takes them over.
  std::vector<std::vector<int>> places_;
};

}  // namespace jetpinn::linalg
