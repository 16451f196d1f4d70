#include "geometry/landmarks.hpp"

namespace jetpinn::geometry {

std::vector<const Shape*> primitives(const Shape& shape) {
  if (!shape.axes.empty()) return {&shape};
  std::vector<const Shape*> found;
  for (const Shape& part : shape.parts) {
    const std::vector<const Shape*> inner = primitives(part);
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

}  // namespace jetpinn::geometry
