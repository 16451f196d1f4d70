#include "space/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "jetpinn/error.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::space {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

bool has_near(const std::vector<double>& ascending, double place, double distance) {
  const auto next = std::lower_bound(ascending.begin(), ascending.end(), place - distance);
  return next != ascending.end() && *next <= place + distance;
}

}  // namespace

Geometry::Geometry(const System& own_system, std::vector<double> own_unknowns)
    : system(own_system), unknowns(std::move(own_unknowns)) {
  for (const Switch& own : system.switches->all) {
    if (!own.is_planar()) curved.push_back(&own);
  }
  for (int axis = 0; axis < system.dimension(); ++axis) find_cuts(axis);
}

void Geometry::find_cuts(int axis) {
  const Range& range = system.domain.ranges[axis];
  nudges_[axis] = 32 * epsilon * std::max(std::abs(range.lower), std::abs(range.upper));
  const auto within_range = [&](std::vector<double> places) {
    std::sort(places.begin(), places.end());
    std::vector<double> kept{range.lower};
    for (const double place : places) {
      if (place > kept.back() + 4 * nudge(axis) && place < range.upper - 4 * nudge(axis))
        kept.push_back(place);
    }
    kept.push_back(range.upper);
    return kept;
  };
  const auto add_switches = [&](std::vector<double>& places, bool in_equations) {
    places = within_range(std::move(places));
    for (const Switch& own : system.switches->all) {
      if (own.axes == only(axis) && (own.in_equations || !in_equations))
        has_all_cuts &= own.add_crossings(whole().centre(), axis, unknowns, places);
    }
    places = within_range(std::move(places));
  };

  std::vector<double>& breaks = breaks_[axis] = system.switches->equation_knots[axis];
  for (const Break& declared : system.declared_breaks) {
    if (declared.coordinate.axis == axis)
      breaks.push_back(problem::value_at(declared.place, unknowns));
  }
  add_switches(breaks, true);
  std::vector<double>& own = cuts[axis] = system.switches->knots[axis];
  own.insert(own.end(), breaks.begin(), breaks.end());
  for (const Condition& condition : system.conditions) {
    if (condition.fixed() == only(axis))
      own.push_back(condition.place.fixed[axis].value_or(range.lower));
  }
  add_switches(own, false);
  // The ends of a periodic range meet, where a coefficient need not repeat.
  if (!range.periodic || !system.has_varying_fluxes)
    breaks = {breaks.begin() + 1, breaks.end() - 1};
}

Box Geometry::whole() const {
  Box box;
  for (int axis = 0; axis < system.dimension(); ++axis) {
    box.lower[axis] = system.domain.ranges[axis].lower;
    box.upper[axis] = system.domain.ranges[axis].upper;
  }
  return box;
}

Box Geometry::root() const {
  Box box = whole();
  if (system.time >= 0) {
    box.lower[system.time] = 0;
    box.upper[system.time] = 1;
  }
  return box;
}

Point Geometry::physical(Point point) const {
  if (system.time >= 0) point[system.time] = begin + duration * point[system.time];
  return point;
}

Direction Geometry::across(int axis, bool upward) const {
  constexpr double nudges = 8;
  Direction direction;
  direction.normal[axis] = upward ? 1 : -1;
  direction.nudge[axis] = direction.normal[axis] * nudges * nudge(axis);
  return direction;
}

Axes Geometry::divisible(const Box& box, Axes axes) const {
  // Gauss points crowd the ends, and have to stay clear of a nudge.
  constexpr double fewest_nudges = 4000;
  for (int axis = 0; axis < system.dimension(); ++axis) {
    if (box.width(axis) * stretch(axis) < fewest_nudges * nudge(axis)) axes.reset(axis);
  }
  return axes;
}

bool Geometry::is_cut(int axis, double place) const {
  return has_near(cuts[axis], place, 4 * nudge(axis));
}

bool Geometry::is_break(int axis, double place) const {
  return has_near(breaks_[axis], place, 4 * nudge(axis));
}

bool Geometry::is_static() const {
  const int time = system.time;
  for (const Condition& condition : system.conditions) {
    if (condition.place.within.kind != Shape::Kind::everything && cuts[time].size() > 2)
      return false;
  }
  return std::none_of(
      system.switches->all.begin(), system.switches->all.end(), [&](const Switch& own) {
        return own.axes[time] && (!own.is_planar() || (own.in_equations && !curved.empty()));
      });
}

int Geometry::material(Point point) const {
  for (int axis = 0; axis < system.dimension(); ++axis) {
    const Range& range = system.domain.ranges[axis];
    if (point[axis] >= range.lower && point[axis] <= range.upper) continue;
    if (!range.periodic) return outside;
    point[axis] += point[axis] < range.lower ? range.length() : -range.length();
  }
  if (system.switches->all.empty()) return 0;
  std::vector<double> branches = system.switches->branches(point, unknowns);
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto [entry, is_new] = material_of_branches_.try_emplace(std::move(branches), outside);
  if (!is_new) return entry->second;
  std::optional<std::vector<int>> equations;
  try {
    equations = system.switches->specialised(entry->first, specialised_);
  } catch (const InputError&) {
    // A constant part is not finite on these branches, which evaluating the equations will show.
    equations = {-static_cast<int>(material_of_branches_.size())};
  }
  if (equations) {
    entry->second =
        material_of_equations_.try_emplace(*equations, material_of_equations_.size()).first->second;
  }
  return entry->second;
}

std::vector<const Switch*> Geometry::active(const Box& box,
                                            const std::vector<const Switch*>& among) const {
  std::vector<const Switch*> found;
  if (among.empty()) return found;
  Box inner = physical(box);
  for (int axis = 0; axis < system.dimension(); ++axis) {
    const double margin = std::min(nudge(axis), inner.width(axis) / 2);
    inner.lower[axis] += margin;
    inner.upper[axis] = std::max(inner.upper[axis] - margin, inner.lower[axis]);
  }
  for (const Switch* own : among) {
    if (own->may_switch(own->level.over(inner, unknowns)[0])) found.push_back(own);
  }
  return found;
}

}  // namespace jetpinn::space
