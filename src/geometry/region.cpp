#include <utility>

#include "jetpinn/error.hpp"
#include "jetpinn/geometry.hpp"

namespace jetpinn {
namespace {

void refuse_cloud(const Region& region) {
  if (region.cloud) throw InputError("a point cloud cannot be combined with another region");
}

std::optional<Region::Patch> intersection(Region::Patch a, const Region::Patch& b) {
  if (a.surface && b.surface) throw InputError("two shapes' boundaries cannot be intersected");
  for (int axis = 0; axis < max_coordinates; ++axis) {
    if (!b.fixed[axis]) continue;
    if (a.fixed[axis] && a.fixed[axis] != b.fixed[axis]) return std::nullopt;
    a.fixed[axis] = b.fixed[axis];
  }
  if (b.surface) a.surface = b.surface;
  a.within = a.within & b.within;
  return a;
}

}  // namespace

Region at(Coordinate x, double value) {
  Region region;
  region.patches.front().fixed.at(x.axis) = value;
  return region;
}

Region at(Coordinate x, const std::vector<double>& values) {
  Region region{{}};
  for (const double value : values) region = std::move(region) | at(x, value);
  return region;
}

Region at(Points cloud) {
  return {{}, std::move(cloud)};
}

Region boundary(Shape shape) {
  Region region;
  region.patches.front().surface = std::move(shape);
  return region;
}

Region operator|(Region a, const Region& b) {
  refuse_cloud(a);
  refuse_cloud(b);
  a.patches.insert(a.patches.end(), b.patches.begin(), b.patches.end());
  return a;
}

Region operator&(const Region& a, const Region& b) {
  refuse_cloud(a);
  refuse_cloud(b);
  Region region{{}};
  for (const Region::Patch& first : a.patches) {
    for (const Region::Patch& second : b.patches) {
      if (auto patch = intersection(first, second)) region.patches.push_back(std::move(*patch));
    }
  }
  return region;
}

Region operator&(Region region, const Shape& shape) {
  refuse_cloud(region);
  for (Region::Patch& patch : region.patches) patch.within = patch.within & shape;
  return region;
}

}  // namespace jetpinn
