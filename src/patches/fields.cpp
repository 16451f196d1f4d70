#include "patches/fields.hpp"

namespace jetpinn::patches {

FlatPatches::Pick pick_of(int field, const Derivative& derivative) {
  FlatPatches::Pick pick{field};
  for (const Partial& part : derivative) pick.weights.at(part.orders[0]) += part.weight;
  return pick;
}

FlatPatches PatchFields::flat(Index column) const {
  return {boxes.data(), weights.col(column).data(), nullptr, count(), variables, units, period};
}

Points PatchFields::probe_points() const {
  constexpr int wanted = 64;
  std::vector<double> places;
  for (int i = 0; i < wanted; ++i) {
    const double position = (i + 0.5) * static_cast<double>(count()) / wanted;
    const auto patch = static_cast<Index>(position);
    places.push_back(boxes[2 * patch] + 2 * boxes[2 * patch + 1] * (position - patch));
  }
  return places;
}

void PatchFields::read_fields(const double* point, const std::vector<Argument>& arguments,
                              Eigen::Ref<Matrix> rows) const {
  const FlatPatches patches = flat();
  const Index patch = patches.owner(*point);
  thread_local Vector basis;
  basis.resize(units);
  FlatPatches::Pick known{-1};
  for (Index i = 0; i < rows.rows(); ++i) {
    const Argument& read = arguments[i];
    if (read.kind != Argument::Kind::field) continue;
    const double at = read.mirror ? patches.wrapped(2 * read.mirror->position - *point) : *point;
    const Index owner = read.mirror ? patches.owner(at) : patch;
    const FlatPatches::Pick pick = pick_of(read.index, read.derivative);
    if (read.mirror || pick.weights != known.weights)
      patches.for_each_unit(owner, at, pick, [&](int n, double unit) { basis[n] = unit; });
    known = read.mirror ? FlatPatches::Pick{} : pick;
    rows.row(i) = basis.transpose().lazyProduct(
        weights.block((owner * variables + read.index) * units, 0, units, rows.cols()));
  }
}

}  // namespace jetpinn::patches
