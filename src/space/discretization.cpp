#include "space/discretization.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/QR>

namespace jetpinn::space {
namespace {

/// With three coordinates or more, tables are kept apart along an axis that no curve reads.
int line_axis_of(const Geometry& geometry) {
  if (geometry.system.dimension() < 3) return -1;
  Axes free = geometry.whole().axes();
  for (const Switch* own : geometry.curved) free &= ~own->axes;
  if (geometry.system.time >= 0 && free[geometry.system.time]) return geometry.system.time;
  return free.any() ? first_of(free) : -1;
}

Vector roots_of(const Sampling& sampling) {
  Vector roots(sampling.size());
  Index next = 0;
  for (const Sample& along : sampling.line) {
    for (const Sample& sample : sampling.base) roots[next++] = along.weight * sample.weight;
  }
  return (roots / roots.sum()).cwiseSqrt();
}

template <class Key, class Value, class Make>
Value remembered(std::mutex& mutex, std::map<Key, Value>& known, const Key& key, Make make) {
  const std::lock_guard<std::mutex> lock(mutex);
  Value& value = known[key];
  if (!value) value = make();
  return value;
}

}  // namespace

Index unit_count(int dimension, int degree) {
  Index count = 1;
  for (int k = 1; k <= dimension; ++k) count = count * (degree + k) / k;
  return count;
}

Discretization::Discretization(const System& own_system, std::vector<double> unknowns, int degree)
    : system(own_system),
      geometry(own_system, std::move(unknowns)),
      units(geometry.whole().axes(), degree, line_axis_of(geometry)) {}

Box Discretization::base_of(const Box& box) const {
  return units.line_axis < 0 ? box : box.slice(units.line_axis, box.middle(units.line_axis));
}

Nodes Discretization::grid(const Box& box, int count, std::vector<Direction> directions) const {
  Sampling sampling{gauss_grid(base_of(box), count), gauss_grid(box.edge(units.line_axis), count)};
  Vector roots = roots_of(sampling);
  return {std::move(sampling), std::move(directions), std::move(roots), box, count};
}

Nodes Discretization::nodes(std::vector<Sample> base, const Box& box,
                            std::vector<Direction> directions) const {
  double share = 0;
  for (const Sample& sample : base) share += sample.weight;
  for (Sample& sample : base) sample.weight /= share;
  Sampling sampling{std::move(base), gauss_grid(box.edge(units.line_axis), points())};
  Vector roots = roots_of(sampling);
  return {std::move(sampling), std::move(directions), std::move(roots), box, 0, share};
}

std::optional<Nodes> Discretization::nodes_where(const Box& box,
                                                 const std::vector<const Switch*>& switches,
                                                 const std::function<bool(const Point&)>& holds,
                                                 std::vector<Direction> directions) const {
  const std::vector<const Switch*> active = geometry.active(box, switches);
  std::vector<Sample> samples = active.empty() || base_of(box).axes().none()
                                    ? std::vector<Sample>{{box.centre()}}
                                    : fill(geometry, base_of(box), active, points());
  const auto end = std::remove_if(samples.begin(), samples.end(), [&](const Sample& sample) {
    return !holds(geometry.physical(sample.point));
  });
  if (end == samples.begin()) return std::nullopt;
  if (samples.size() == 1) return grid(box, points(), std::move(directions));
  samples.erase(end, samples.end());
  return nodes(std::move(samples), box, std::move(directions));
}

std::shared_ptr<const Table> Discretization::table(const Cell& cell, const Nodes& nodes,
                                                   const std::vector<MultiIndex>& derivatives,
                                                   const Point& shift) const {
  Box frame = cell.frame;
  for (int axis = 0; axis < system.dimension(); ++axis) {
    frame.lower[axis] -= shift[axis];
    frame.upper[axis] -= shift[axis];
  }
  if (cell.is_cut() || nodes.grid == 0)
    return std::make_shared<Table>(units, nodes.sampling.within(frame), derivatives,
                                   cell.recombination);

  // Patches come from halving, so a face is a simple fraction of its cell but for rounding.
  Box relative;
  for (int axis = 0; axis < system.dimension(); ++axis) {
    const auto scaled = [&](double place) {
      constexpr double steps = 1 << 20;
      const double rounding = geometry.nudge(axis) / frame.width(axis);
      const double exact = 2 * (place - frame.lower[axis]) / frame.width(axis) - 1;
      const double simple = std::round(exact * steps) / steps;
      return axis == system.time || std::abs(simple - exact) < rounding ? simple : exact;
    };
    relative.lower[axis] = scaled(nodes.extent.lower[axis]);
    relative.upper[axis] = scaled(nodes.extent.upper[axis]);
  }
  return remembered(mutex_, tables_, {&derivatives, nodes.grid, relative}, [&] {
    return std::make_shared<Table>(units, grid(relative, nodes.grid).sampling, derivatives,
                                   Matrix());
  });
}

std::shared_ptr<const Matrix> Discretization::projection(const Nodes& nodes) const {
  const Axes axes = nodes.extent.axes();
  const Index count = unit_count(static_cast<int>(axes.count()), units.degree);
  if (nodes.size() < count) return nullptr;
  const auto make = [&] {
    Sampling all;
    for (Index p = 0; p < nodes.size(); ++p) all.base.push_back({nodes.point(p, units.line_axis)});
    const Matrix values = Units(axes, units.degree, -1).base_at(all.within(nodes.extent).base, {});
    const Eigen::HouseholderQR<Matrix> factors(nodes.roots.asDiagonal() * values.transpose());
    return std::make_shared<Matrix>(factors.householderQ() * Matrix::Identity(nodes.size(), count));
  };
  if (nodes.grid == 0) return make();
  return remembered(mutex_, projections_, {axes.to_ulong(), nodes.grid}, make);
}

}  // namespace jetpinn::space
