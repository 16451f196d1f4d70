#pragma once

#include "space/fields.hpp"
#include "space/mesh.hpp"

// What a mesh's weights say of its fields. The units are orthonormal on each cell, so a mean square
// is a sum of squared weights.
namespace jetpinn::space {

/// For each field, integrals over a mesh or over many slabs.
struct Moments {
  explicit Moments(Index fields)
      : volume(Vector::Zero(fields)), mean(volume), squared_deviations(volume) {}

  Vector volume, mean, squared_deviations;

  void add(const Moments& other, double share);
  [[nodiscard]] Vector variance() const { return squared_deviations.cwiseQuotient(volume); }
  /// The root mean square; for a gauge, about its mean.
  [[nodiscard]] Vector magnitudes(const System& system) const;
  /// What errors are held against: the magnitude, or the range of a field that varies less.
  [[nodiscard]] Vector sizes(const System& system) const;
};

/// The mean square on a mesh.
class Norm {
 public:
  explicit Norm(const Mesh& mesh);

  /// For each field. Norms are relative to these.
  Vector sizes;

  /// That of the worst field.
  [[nodiscard]] double operator()(const Matrix& weights) const;
  [[nodiscard]] Moments moments(const Matrix& weights) const;
  /// M·w, where wᵀ·M·w is the sum of the fields' squared norms.
  [[nodiscard]] Matrix mass_times(Matrix weights) const;
  /// Each cell's share of the domain.
  [[nodiscard]] const Vector& volumes() const { return volumes_; }

 private:
  Index units_;
  Vector volumes_;
  /// For each field and cell.
  Matrix shares_;
};

/// The squares of the top two degrees' relative weights, shared out among the axes.
Point tails_of(const Units& units, const Cell& cell, const Eigen::Ref<const Vector>& weights,
               const Vector& sizes);

/// The axes whose tails are not far below the largest.
Axes leading_axes(const Point& tails, Axes among);

/// The weights with which one of a patch's cells comes nearest to some fields. Beyond their range
/// of time, those keep their last values.
Vector projection(const Discretization& d, const Patch& patch, std::size_t cell,
                  const CellFields& fields);

}  // namespace jetpinn::space
