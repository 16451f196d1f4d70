#pragma once

#include "linalg/frontal.hpp"
#include "space/fields.hpp"
#include "space/mesh.hpp"

namespace jetpinn::space {

/// The rows r of a mesh's least squares, and their Jacobian J, at some weights. Weights have a
/// column for each cell, and a row for each unit of each field.
///
/// A block of rows is one output of a site. It is divided by the size of its operator on the cell,
///
///     √Σ (∂r/∂Dᵅu · size of u · (3/h)ᵅ)²,   with h the cell's half-widths,
///
/// and its mean counts 30 times more than the rest, which conserves on each cell what the equations
/// do. A pressure's size on a small cell is that of the stresses there, which grow as 1/h.
class Rows {
 public:
  explicit Rows(const Mesh& own_mesh);

  const Mesh& mesh;
  Vector residual;
  /// For each block: what it is multiplied by, and its sum of squares without that.
  Vector scales, squares;

  /// For the sites at a slab's start.
  void start_from(const CellFields& earlier);
  /// `smoothing` is relative to the sizes.
  void linearize(const Matrix& weights, const Vector& sizes, double smoothing);
  /// It changes with each linearisation.
  [[nodiscard]] int version() const { return version_; }
  /// A sentence on a row that is not finite; else nothing.
  [[nodiscard]] std::string undefined() const;

  [[nodiscard]] Vector times(const Matrix& weights) const;
  [[nodiscard]] Matrix transposed_times(const Vector& rows) const;
  /// The rows' change with a column of the earlier slab's weights.
  [[nodiscard]] Vector change_with_start(Index column) const;
  [[nodiscard]] Vector change_with_unknown(int unknown) const;

  /// The elements of JᵀJ for the units up to a degree, and the links between them.
  [[nodiscard]] linalg::Elimination elimination(int degree) const;
  void fill(int cell, int degree, linalg::FrontalCholesky::Element& element) const;

  /// Each cell's share of a·b.
  [[nodiscard]] Vector by_cell(const Vector& a, const Vector& b) const;
  /// What the means of each cell's equations and conditions are missed by, on the whole domain's
  /// scale. Refinement makes the rows small even where there is no solution, but not these.
  [[nodiscard]] Vector imbalances() const;

  /// The sizes of the terms in one output of an equation or a condition, on the whole domain's
  /// scale.
  struct Balance {
    bool is_equation = false;
    /// For each field, of size 1.
    Vector couplings;
    double miss = 0;
    /// If it reads a field's value: the change of that which would best meet it.
    double level = NAN;
  };
  [[nodiscard]] std::vector<Balance> balances() const;

  [[nodiscard]] double product_flops() const { return product_flops_; }
  [[nodiscard]] double bytes() const;

 private:
  struct Block {
    Index first_row = 0;
    Index first_output = 0;
    /// ∂r/∂(a channel's table values), with a column for each channel of each output.
    Matrix factors{};
    /// The columns that are not zero.
    std::vector<bool> is_used{};
    /// For each unknown that is read, a column for each output.
    std::vector<std::pair<int, Matrix>> by_unknown{};
    /// At a slab's start: for each channel, the earlier fields' columns at the nodes.
    std::vector<Matrix> given{};
  };

  void gather(std::size_t site, const Matrix& weights, const Vector& sizes, double smoothing,
              Matrix& arguments) const;
  void linearize(std::size_t site, const Matrix& weights, const Vector& sizes, double smoothing);
  [[nodiscard]] Eigen::Map<Matrix> rows_of(std::size_t site, Vector& rows) const;
  [[nodiscard]] Eigen::Map<const Matrix> rows_of(std::size_t site, const Vector& rows) const;

  std::vector<Block> blocks_;
  /// For each block, its operator's size on the cell over that on the whole domain.
  Vector scale_ratios_;
  /// For each field and cell, the size there over that on the whole domain.
  Matrix size_ratios_;
  double product_flops_ = 0;
  int version_ = 0;
};

}  // namespace jetpinn::space
