#include "space/cells.hpp"

#include <algorithm>
#include <cmath>

namespace jetpinn::space {
namespace {

/// A point whose material is known.
struct Witness {
  Point point;
  Point physical;
  int material;
};

double share_of_root(const Geometry& geometry, const Box& box) {
  double share = 1;
  for (int axis = 0; axis < geometry.system.dimension(); ++axis)
    share *= box.width(axis) / geometry.root().width(axis);
  return share;
}

std::vector<Division::Crossing> crossings_of(const Discretization& d, const Box& box,
                                             const std::vector<const Switch*>& active,
                                             const Switch& sought,
                                             std::vector<Witness>& witnesses) {
  std::vector<Division::Crossing> crossings;
  for (const SurfaceSample& sample :
       surface_of(d.geometry, d.base_of(box), active, sought, d.points())) {
    Division::Crossing crossing{sample};
    for (const int side : {0, 1}) {
      const Point place = sample.direction.on_side(d.geometry.physical(sample.point), side);
      crossing.materials[side] = d.geometry.material(place);
      witnesses.push_back({sample.point, place, crossing.materials[side]});
    }
    auto& [first, second] = crossing.materials;
    if (first == second) continue;
    if (first == Geometry::outside || (second != Geometry::outside && second < first)) {
      std::swap(first, second);
      crossing.direction = crossing.direction.reversed();
    }
    crossings.push_back(crossing);
  }
  return crossings;
}

/// The box around a material's witnesses, with a margin for what bulges out between them.
Box frame_of(const Discretization& d, const Box& box, const std::vector<Witness>& witnesses,
             int material) {
  constexpr double margin = 0.02;
  Box frame{box.upper, box.lower};
  for (const Witness& witness : witnesses) {
    for (int axis = 0; axis < max_coordinates && witness.material == material; ++axis) {
      frame.lower[axis] = std::min(frame.lower[axis], witness.point[axis]);
      frame.upper[axis] = std::max(frame.upper[axis], witness.point[axis]);
    }
  }
  for (int axis = 0; axis < max_coordinates; ++axis) {
    const double pad = axis == d.units.line_axis ? HUGE_VAL : margin * frame.width(axis);
    frame.lower[axis] = std::max(frame.lower[axis] - pad, box.lower[axis]);
    frame.upper[axis] = std::min(frame.upper[axis] + pad, box.upper[axis]);
  }
  return frame;
}

/// φ − level in the box's units, which is exact for a shape's planes and spheres.
Vector curve_of(const Discretization& d, const Box& box, const Switch& own, double level) {
  const Nodes nodes = d.grid(box, d.points());
  static const std::vector<MultiIndex> value{MultiIndex{}};
  Vector values(nodes.size());
  for (Index p = 0; p < nodes.size(); ++p) {
    const Point point = d.geometry.physical(nodes.point(p, d.units.line_axis));
    values[p] = std::pow(nodes.roots[p], 2) * (own.level.at(point, d.geometry.unknowns)[0] - level);
  }
  Vector weights = Vector::Zero(d.units.count());
  d.table({0, box}, nodes, value)->accumulate(0, values, weights.data());
  return weights;
}

/// A decision tree that sends each witness to its cell.
int add_forks(const Discretization& d, const Box& box, std::vector<Witness> witnesses,
              Division& division) {
  const int material = witnesses.front().material;
  const bool is_mixed = std::any_of(witnesses.begin(), witnesses.end(),
                                    [&](const Witness& own) { return own.material != material; });
  for (std::size_t s = 0; is_mixed && s < division.active.size(); ++s) {
    const Switch& own = *division.active[s];
    const auto branch = [&](const Witness& witness) {
      return own.branch_of(own.level.at(witness.physical, d.geometry.unknowns)[0]);
    };
    double highest = -HUGE_VAL;
    for (const Witness& witness : witnesses) highest = std::max(highest, branch(witness));
    const auto above =
        std::partition(witnesses.begin(), witnesses.end(),
                       [&](const Witness& witness) { return branch(witness) < highest; });
    if (above == witnesses.begin()) continue;
    division.forks.push_back({FlatCells::curved,
                              add_forks(d, box, {witnesses.begin(), above}, division),
                              add_forks(d, box, {above, witnesses.end()}, division)});
    division.curves.push_back(curve_of(d, box, own, highest));
    return static_cast<int>(division.forks.size()) - 1;
  }
  const int cell = division.cell_of(material);
  return cell == Site::no_cell ? FlatCells::outside : ~cell;
}

}  // namespace

Division::Division(const Discretization& d, const Box& box)
    : active(d.geometry.active(box, d.geometry.curved)) {
  const Geometry& geometry = d.geometry;
  std::vector<Witness> witnesses;
  for (const Sample& sample : active.empty() ? std::vector<Sample>{{box.centre()}}
                                             : fill(geometry, d.base_of(box), active, 0)) {
    const Point place = geometry.physical(sample.point);
    witnesses.push_back({sample.point, place, geometry.material(place)});
  }
  for (const Switch* own : active)
    surfaces.push_back(crossings_of(d, box, active, *own, witnesses));

  std::vector<int> materials;
  for (const Witness& witness : witnesses) {
    if (std::find(materials.begin(), materials.end(), witness.material) == materials.end())
      materials.push_back(witness.material);
  }
  for (const int material : materials) {
    if (material == Geometry::outside) continue;
    if (materials.size() == 1) {
      cells.push_back({material, box, share_of_root(geometry, box)});
      interiors.push_back(std::make_shared<Nodes>(d.grid(box, d.points())));
      continue;
    }
    const Box frame = frame_of(d, box, witnesses, material);
    if (frame.axes() != box.axes()) continue;
    std::optional<Nodes> nodes = d.nodes_where(
        frame, active, [&](const Point& point) { return geometry.material(point) == material; });
    if (!nodes) continue;
    cells.push_back({material, frame, nodes->share * share_of_root(geometry, frame),
                     orthonormal_combinations(d.units, nodes->sampling.within(frame).base)});
    interiors.push_back(std::make_shared<Nodes>(std::move(*nodes)));
  }
  root = add_forks(d, box, std::move(witnesses), *this);
}

int Division::cell_of(int material) const {
  const auto found = std::find_if(cells.begin(), cells.end(),
                                  [&](const Cell& cell) { return cell.material == material; });
  return found == cells.end() ? Site::no_cell : static_cast<int>(found - cells.begin());
}

}  // namespace jetpinn::space
