#include "space/measures.hpp"

#include <algorithm>
#include <cmath>

namespace jetpinn::space {
namespace {

/// A pressure has no mean square at a corner where the velocity jumps. So a field of lower order
/// than the others counts for less in a cell that is nearly a point.
double discount_at_points(const Geometry& geometry, const Cell& cell) {
  constexpr double pointlike = 0.03;
  double longest = 0;
  for (int axis = 0; axis < geometry.system.dimension(); ++axis) {
    if (axis != geometry.system.time)
      longest = std::max(longest, cell.frame.width(axis) / geometry.root().width(axis));
  }
  return std::pow(std::min(longest / pointlike, 1.0), 2);
}

}  // namespace

void Moments::add(const Moments& other, double share) {
  for (Index f = 0; f < volume.size(); ++f) {
    const double added = share * other.volume[f];
    const double gap = other.mean[f] - mean[f];
    const double part = added / (volume[f] + added);
    squared_deviations[f] += share * other.squared_deviations[f] + gap * gap * volume[f] * part;
    mean[f] += gap * part;
    volume[f] += added;
  }
}

Vector Moments::magnitudes(const System& system) const {
  Vector squares = variance();
  for (Index f = 0; f < squares.size(); ++f)
    squares[f] += system.is_gauge[f] ? 0 : mean[f] * mean[f];
  return squares.cwiseSqrt();
}

Vector Moments::sizes(const System& system) const {
  // The range of an even spread, in standard deviations.
  constexpr double range = 3.5;
  // A level hides a smaller variation in its rounding.
  constexpr double least_variation = 1e-4;
  return magnitudes(system)
      .cwiseMin(range * variance().cwiseSqrt())
      .cwiseMax(least_variation * mean.cwiseAbs());
}

Norm::Norm(const Mesh& mesh)
    : sizes(Vector::Ones(mesh.d.system.field_count())),
      units_(mesh.d.units.count()),
      volumes_(mesh.size()),
      shares_(sizes.size(), mesh.size()) {
  for (Index c = 0; c < mesh.size(); ++c) volumes_[c] = mesh.cells[c].cell->volume;
  volumes_ /= volumes_.sum();
  for (Index c = 0; c < mesh.size(); ++c) {
    const double discount = discount_at_points(mesh.d.geometry, *mesh.cells[c].cell);
    for (Index f = 0; f < sizes.size(); ++f)
      shares_(f, c) = volumes_[c] * (mesh.d.system.is_multiplier[f] ? discount : 1);
  }
  for (Index f = 0; f < sizes.size(); ++f) shares_.row(f) /= shares_.row(f).sum();
}

double Norm::operator()(const Matrix& weights) const {
  double worst = 0;
  for (Index f = 0; f < sizes.size(); ++f) {
    double sum = 0;
    for (Index c = 0; c < weights.cols(); ++c)
      sum += shares_(f, c) * weights.col(c).segment(f * units_, units_).squaredNorm();
    worst = std::isnan(sum) ? HUGE_VAL : std::max(worst, std::sqrt(sum) / sizes[f]);
  }
  return worst;
}

Moments Norm::moments(const Matrix& weights) const {
  Moments result(sizes.size());
  result.volume.setOnes();
  for (Index f = 0; f < sizes.size(); ++f) {
    result.mean[f] = shares_.row(f).dot(weights.row(f * units_));
    for (Index c = 0; c < weights.cols(); ++c) {
      result.squared_deviations[f] +=
          shares_(f, c) * (std::pow(weights(f * units_, c) - result.mean[f], 2) +
                           weights.col(c).segment(f * units_ + 1, units_ - 1).squaredNorm());
    }
  }
  return result;
}

Matrix Norm::mass_times(Matrix weights) const {
  for (Index c = 0; c < weights.cols(); ++c) {
    for (Index f = 0; f < sizes.size(); ++f)
      weights.col(c).segment(f * units_, units_) *= shares_(f, c) / sizes[f] / sizes[f];
  }
  return weights;
}

Point tails_of(const Units& units, const Cell& cell, const Eigen::Ref<const Vector>& weights,
               const Vector& sizes) {
  Point tails{};
  for (Index unit = 0; unit < units.count(); ++unit) {
    const MultiIndex& degrees = units.degrees[unit];
    if (total_order(degrees) <= units.degree - 2) continue;
    double square = 0;
    for (Index f = 0; f < sizes.size(); ++f)
      square += std::pow(weights[f * units.count() + unit] / sizes[f], 2);
    // Halving divides a weight by 2 to the power of its degree, so the highest takes nearly all.
    Point claims{};
    double sum = 0;
    for (int axis = 0; axis < max_coordinates; ++axis) {
      const double cube = degrees[axis] * degrees[axis] * degrees[axis];
      sum += claims[axis] = cube * cube;
    }
    for (int axis = 0; axis < max_coordinates; ++axis) tails[axis] += square * claims[axis] / sum;
  }
  if (!cell.is_cut()) return tails;
  // Recombined units have no direction within the base.
  const Axes base = units.axes & ~only(units.line_axis);
  double sum = 0;
  for (int axis = 0; axis < max_coordinates; ++axis) sum += base[axis] ? tails[axis] : 0;
  for (int axis = 0; axis < max_coordinates; ++axis) {
    if (base[axis]) tails[axis] = sum / static_cast<double>(base.count());
  }
  return tails;
}

Axes leading_axes(const Point& tails, Axes among) {
  constexpr double comparable = 0.25;
  double largest = 0;
  for (int axis = 0; axis < max_coordinates; ++axis)
    largest = std::max(largest, among[axis] ? tails[axis] : 0);
  for (int axis = 0; axis < max_coordinates; ++axis) {
    if (tails[axis] < comparable * largest) among.reset(axis);
  }
  return among;
}

Vector projection(const Discretization& d, const Patch& patch, std::size_t cell,
                  const CellFields& fields) {
  const Site& site = patch.sites[cell];
  const Nodes& nodes = *site.nodes;
  const int time = d.system.time;
  const FlatCells flat = fields.flat();
  const auto base = static_cast<Index>(nodes.sampling.base.size());
  const bool is_still = time >= 0 && time == d.units.line_axis &&
                        d.geometry.begin >= fields.domain.ranges[time].upper;
  Matrix values = Matrix::Zero(nodes.size(), flat.fields);
  Vector basis(flat.units);
  for (Index p = 0; p < nodes.size(); ++p) {
    if (is_still && p >= base) {
      values.row(p) = values.row(p - base);
      continue;
    }
    Point point = d.geometry.physical(nodes.point(p, d.units.line_axis));
    if (time >= 0) point[time] = std::min(point[time], fields.domain.ranges[time].upper);
    const Index owner = flat.owner(point);
    if (owner < 0) continue;
    flat.for_each_unit(&fields.frames[2 * owner * flat.dimension], point, {},
                       [&](int unit, double value) { basis[unit] = value; });
    for (Index f = 0; f < flat.fields; ++f)
      values(p, f) = basis.dot(
          fields.weights.col(0).segment((owner * flat.fields + f) * flat.units, flat.units));
  }
  Vector weights = Vector::Zero(d.weights_per_cell());
  for (Index f = 0; f < flat.fields; ++f) {
    site.sides[0].table->accumulate(0, values.col(f).cwiseProduct(nodes.roots.cwiseAbs2()),
                                    &weights[f * d.units.count()]);
  }
  return weights;
}

}  // namespace jetpinn::space
