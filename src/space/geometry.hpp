#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "space/quadrature.hpp"
#include "space/system.hpp"

namespace jetpinn::space {

/// Where the domain ends and its materials change, at some values of the unknowns.
///
/// Along the marched axis, points and boxes count from 0 to 1 within the present slab, so that one
/// mesh can serve many slabs. `physical` gives the problem's own coordinates.
class Geometry {
 public:
  static constexpr int outside = -1;

  Geometry(const System& own_system, std::vector<double> own_unknowns);

  const System& system;
  const std::vector<double> unknowns;
  /// Along each axis, from end to end: the planes across which no patch lies.
  std::array<std::vector<double>, max_coordinates> cuts;
  /// False if the planes are too many to be found.
  bool has_all_cuts = true;
  /// The switches that read two or more coordinates.
  std::vector<const Switch*> curved;
  /// The present slab.
  double begin = 0;
  double duration = 1;

  /// The domain's box, or the slab's.
  [[nodiscard]] Box root() const;
  /// The domain's box in its own coordinates.
  [[nodiscard]] Box whole() const;
  [[nodiscard]] Point physical(Point point) const;
  [[nodiscard]] Box physical(const Box& box) const {
    return {physical(box.lower), physical(box.upper)};
  }
  [[nodiscard]] double stretch(int axis) const { return axis == system.time ? duration : 1; }

  /// A step that takes a physical point off a plane, whatever the rounding.
  [[nodiscard]] double nudge(int axis) const { return nudges_[axis]; }
  [[nodiscard]] Direction across(int axis, bool upward) const;
  [[nodiscard]] bool is_first_slab() const { return begin == whole().lower[system.time]; }
  /// Those of the axes along which the box is long enough to be halved.
  [[nodiscard]] Axes divisible(const Box& box, Axes axes) const;
  [[nodiscard]] bool is_cut(int axis, double place) const;
  /// Whether the equations switch on the plane.
  [[nodiscard]] bool is_break(int axis, double place) const;
  [[nodiscard]] bool has_breaks(int axis) const { return !breaks_[axis].empty(); }
  /// Whether patches and cells stay as they are from one slab to the next.
  [[nodiscard]] bool is_static() const;

  /// At a physical point. Any thread may ask.
  [[nodiscard]] int material(Point point) const;
  /// Those of the curved switches that may switch within the box.
  [[nodiscard]] std::vector<const Switch*> active(const Box& box,
                                                  const std::vector<const Switch*>& among) const;

 private:
  void find_cuts(int axis);

  Point nudges_{};
  std::array<std::vector<double>, max_coordinates> breaks_;
  mutable std::mutex mutex_;
  mutable expression::Graph specialised_;
  mutable std::map<std::vector<double>, int> material_of_branches_;
  mutable std::map<std::vector<int>, int> material_of_equations_;
};

}  // namespace jetpinn::space
