#include "space/partition.hpp"

#include <algorithm>

namespace jetpinn::space {
namespace {

void divide(Partition& whole, int axis, double place) {
  whole.axis = axis;
  whole.parts = {{whole.box}, {whole.box}};
  whole.parts[0].box.upper[axis] = whole.parts[1].box.lower[axis] = place;
}

void collect_leaves(Partition& part, std::vector<Partition*>& leaves) {
  for (Partition& half : part.parts) collect_leaves(half, leaves);
  if (!part.is_leaf()) return;
  part.index = static_cast<int>(leaves.size());
  leaves.push_back(&part);
}

}  // namespace

Partition Partition::grid(const Box& box,
                          const std::array<std::vector<double>, max_coordinates>& planes) {
  Partition whole{box};
  for (int axis = 0; axis < max_coordinates; ++axis) {
    const auto first = std::upper_bound(planes[axis].begin(), planes[axis].end(), box.lower[axis]);
    const auto last = std::lower_bound(first, planes[axis].end(), box.upper[axis]);
    if (first == last) continue;
    divide(whole, axis, first[(last - first) / 2]);
    whole.is_fixed = true;
    for (Partition& part : whole.parts) part = grid(part.box, planes);
    break;
  }
  return whole;
}

void Partition::split(Axes axes) {
  if (axes.none()) return;
  const int first = first_of(axes);
  divide(*this, first, box.middle(first));
  for (Partition& part : parts) part.split(axes & ~only(first));
}

std::vector<Partition*> Partition::leaves() {
  std::vector<Partition*> all;
  collect_leaves(*this, all);
  return all;
}

bool Partition::join(const std::function<bool(const Partition&, const Partition&, int)>& joins) {
  if (is_leaf()) return false;
  if (!parts[0].is_leaf() || !parts[1].is_leaf()) {
    const bool below = parts[0].join(joins);
    return parts[1].join(joins) || below;
  }
  if (is_fixed || !joins(parts[0], parts[1], axis)) return false;
  parts.clear();
  return true;
}

void Partition::for_each_above(const Box& face, int along,
                               const std::function<void(const Partition&)>& visit) const {
  if (is_leaf()) return visit(*this);
  const double place = parts[0].box.upper[axis];
  if (face.lower[axis] < place) parts[0].for_each_above(face, along, visit);
  if (face.upper[axis] > place || (axis == along && face.upper[axis] == place))
    parts[1].for_each_above(face, along, visit);
}

}  // namespace jetpinn::space
