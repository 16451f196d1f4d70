#pragma once

#include <vector>

#include "linalg/panels.hpp"
#include "space/quadrature.hpp"

namespace jetpinn::space {

/// A cell's frozen hidden layer: products of orthonormal Legendre polynomials, up to a total
/// degree.
///
/// Each is a base unit times a polynomial along the line axis, if there is such an axis. They are
/// ordered by that polynomial's degree, and the base units by theirs.
struct Units {
  Units(Axes own_axes, int own_degree, int own_line_axis);

  Axes axes;
  int degree;
  int line_axis;
  std::vector<MultiIndex> degrees;
  /// For each degree along the line, how many base units go with it.
  std::vector<Index> runs;
  /// Those without the top two degrees.
  std::vector<Index> low;

  [[nodiscard]] Index count() const { return static_cast<Index>(degrees.size()); }
  [[nodiscard]] Index base_count() const { return runs.front(); }

  /// A derivative of the base units on [−1, 1]ᵈ, with a column for each point.
  [[nodiscard]] Matrix base_at(const std::vector<Sample>& samples, const MultiIndex& orders) const;
};

/// Samples of the base, each repeated along the line axis. The base runs fastest.
struct Sampling {
  std::vector<Sample> base;
  /// One, if there is no line axis or the samples lie across it.
  std::vector<Sample> line;

  [[nodiscard]] Index size() const { return static_cast<Index>(base.size() * line.size()); }
  /// In coordinates that run from −1 to 1 over the frame.
  [[nodiscard]] Sampling within(const Box& frame) const;
};

/// Derivatives of the units at a sampling's points, on [−1, 1]ᵈ.
class Table {
 public:
  /// `recombination` is empty, or has a column for each base unit that is to be used instead.
  Table(const Units& units, const Sampling& sampling, const std::vector<MultiIndex>& derivatives,
        const Matrix& recombination);

  /// values = Tᵀ·weights.
  void evaluate(int slot, const double* weights, Vector& values) const;
  /// weights += T·values.
  void accumulate(int slot, const Vector& values, double* weights) const;
  /// jacobian += T·diag(factors), for all units or for `Units::low`.
  void add_scaled(int slot, const Eigen::Ref<const Vector>& factors, bool low_only,
                  Eigen::Ref<Matrix> jacobian) const;

  [[nodiscard]] double bytes() const;

 private:
  const Units& units_;
  std::vector<Matrix> base_;
  /// Empty if there is no line axis.
  std::vector<Matrix> line_;
};

/// The combinations of base units that are orthonormal on these samples of [−1, 1]ᵈ. The matrix is
/// upper triangular, so that each keeps its degree.
Matrix orthonormal_combinations(const Units& units, const std::vector<Sample>& samples);

}  // namespace jetpinn::space
