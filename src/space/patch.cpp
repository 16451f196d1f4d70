#include "space/patch.hpp"

#include <algorithm>
#include <cmath>

namespace jetpinn::space {
namespace {

using Conditions = std::vector<const Condition*>;

Site::Side side_of(const Discretization& d, const Patch& patch, int cell, const Site& site,
                   int side) {
  return {cell, d.table(patch.cells[cell], *site.nodes, site.relation->derivatives[side],
                        side == 1 ? site.shift : Point())};
}

bool is_in(const Geometry& geometry, const Cell& cell, const Point& physical) {
  return !cell.is_cut() || geometry.material(physical) == cell.material;
}

class PatchSites {
 public:
  PatchSites(const Discretization& d, Patch& patch) : d_(d), patch_(patch) {}

  void add() {
    const auto count = static_cast<int>(patch_.cells.size());
    for (std::size_t e = 0; e < system_.equations.size(); ++e) {
      for (int cell = 0; cell < count; ++cell) {
        Site site{system_.equations[e], patch_.interiors[cell], {}, &system_.equation_scans[e]};
        site.sides[0] = e == 0 ? side_of(d_, patch_, cell, site, 0) : patch_.sites[cell].sides[0];
        patch_.sites.push_back(std::move(site));
      }
    }
    for (int cell = 0; cell < count; ++cell) {
      for (int axis = 0; axis < system_.dimension(); ++axis) {
        add_face(cell, axis, false);
        if (axis != system_.time) add_face(cell, axis, true);
      }
      for (const Condition& condition : system_.conditions) {
        if (!condition.is_on_surface()) add_elsewhere(cell, condition);
      }
    }
    for (const std::vector<Division::Crossing>& surface : patch_.surfaces) add_surface(surface);
  }

 private:
  [[nodiscard]] bool is_at(const Condition& condition, int axis, double physical) const {
    return std::abs(condition.place.fixed[axis].value_or(NAN) - physical) <=
           4 * geometry_.nudge(axis);
  }

  /// The conditions at a physical point of a face along the axis, or with no axis of a surface.
  [[nodiscard]] Conditions conditions_at(const Point& point, const Direction& outward, int axis,
                                         bool is_boundary) const {
    const Point inner = outward.on_side(point, 0);
    const Point outer = outward.on_side(point, 1);
    Conditions found;
    for (const Condition& condition : system_.conditions) {
      const std::optional<Shape>& surface = condition.place.surface;
      const bool holds =
          surface
              ? is_boundary && surface->contains(inner.data()) != surface->contains(outer.data())
              : axis >= 0 && condition.fixed() == only(axis) && is_at(condition, axis, point[axis]);
      if (holds && condition.place.within.contains(inner.data())) found.push_back(&condition);
    }
    return found;
  }

  void add_conditions(int cell, const Conditions& conditions, Nodes own, bool is_boundary) {
    const auto nodes = std::make_shared<const Nodes>(std::move(own));
    int count = 0;
    for (const Condition* condition : conditions) {
      Site site{condition->relation, nodes, {}, &condition->scan};
      site.sides[0] = side_of(d_, patch_, cell, site, 0);
      patch_.sites.push_back(std::move(site));
      count += condition->relation->formula.outputs();
    }
    if (!is_boundary) return;
    const std::vector<Sample>& base = nodes->sampling.base;
    for (const std::size_t p : {std::size_t{0}, base.size() / 2, base.size() - 1})
      patch_.boundary.push_back(
          {base[p].point, nodes->directions[p % nodes->directions.size()], count});
  }

  void add_start(int cell, const Box& face) {
    const int time = system_.time;
    const bool jumps = geometry_.is_break(time, geometry_.begin);
    const Relation* relation = jumps ? system_.planar_jumps[time] : system_.continuity[time];
    const Direction forward = geometry_.across(time, true);
    std::optional<Nodes> nodes = d_.nodes_where(
        face, patch_.cells[cell].is_cut() ? patch_.active : std::vector<const Switch*>(),
        [&](const Point& point) {
          return is_in(geometry_, patch_.cells[cell], forward.on_side(point, 1));
        },
        {forward});
    if (relation == nullptr || !nodes) return;
    Site site{relation, std::make_shared<Nodes>(std::move(*nodes))};
    site.sides[1] = side_of(d_, patch_, cell, site, 1);
    patch_.sites.push_back(std::move(site));
  }

  void add_face(int cell, int axis, bool is_upper) {
    const Box face = patch_.cells[cell].frame.face(axis, is_upper);
    if (face.lower[axis] != patch_.box.face(axis, is_upper).lower[axis]) return;
    if (axis == system_.time && !geometry_.is_first_slab()) return add_start(cell, face);
    const Point centre = geometry_.physical(face.centre());
    if (!geometry_.is_cut(axis, centre[axis])) return;

    const Direction outward = geometry_.across(axis, is_upper);
    using Kind = std::optional<std::pair<bool, Conditions>>;
    const auto kind_at = [&](const Point& point) -> Kind {
      if (!is_in(geometry_, patch_.cells[cell], outward.on_side(point, 0))) return std::nullopt;
      const bool is_boundary = geometry_.material(outward.on_side(point, 1)) == Geometry::outside;
      return std::pair(is_boundary, conditions_at(point, outward, axis, is_boundary));
    };
    // Formulas are read on the plane itself, unless the equations are others there.
    Direction direction = outward;
    if (axis == system_.time ||
        geometry_.material(centre) == geometry_.material(outward.on_side(centre, 0)))
      direction.nudge = {};
    std::vector<Kind> done{std::nullopt, std::pair(false, Conditions())};
    while (true) {
      Kind kind;
      std::optional<Nodes> nodes =
          d_.nodes_where(face, geometry_.curved,
                         [&](const Point& point) {
                           const Kind own = kind_at(point);
                           if (!kind && std::find(done.begin(), done.end(), own) == done.end())
                             kind = own;
                           return kind && own == kind;
                         },
                         {direction});
      if (!nodes || !kind) return;
      add_conditions(cell, kind->second, std::move(*nodes), kind->first);
      done.push_back(kind);
    }
  }

  /// At a point, along an edge, or throughout.
  void add_elsewhere(int cell, const Condition& condition) {
    const Cell& own = patch_.cells[cell];
    Box box = own.frame;
    Direction inward;
    for (int axis = 0; axis < system_.dimension(); ++axis) {
      if (!condition.fixed()[axis]) continue;
      if (axis == system_.time && !geometry_.is_first_slab()) return;
      const double place = axis == system_.time ? 0 : condition.place.fixed[axis].value_or(NAN);
      const double slack = 4 * geometry_.nudge(axis);
      if (place < box.lower[axis] - slack || place > box.upper[axis] + slack) return;
      inward.nudge[axis] = geometry_.across(axis, place < box.middle(axis)).nudge[axis];
      box = box.slice(axis, place);
    }
    // A place on a curved boundary may have been rounded to just outside.
    const auto holds = [&](const Point& point) {
      const Point inner = inward.on_side(point, 1);
      const bool is_near = condition.fixed().any() &&
                           geometry_.material(inner) == Geometry::outside &&
                           system_.domain.nearly_contains(point.data());
      return (is_in(geometry_, own, inner) || is_near) &&
             condition.place.within.contains(inner.data());
    };
    if (std::optional<Nodes> nodes = d_.nodes_where(box, patch_.active, holds))
      add_conditions(cell, {&condition}, std::move(*nodes), false);
  }

  void add_surface(const std::vector<Division::Crossing>& surface) {
    using Kind = std::pair<std::array<int, 2>, Conditions>;
    std::map<Kind, std::pair<std::vector<Sample>, std::vector<Direction>>> parts;
    for (const Division::Crossing& crossing : surface) {
      Kind kind{crossing.materials, {}};
      if (crossing.materials[1] == Geometry::outside)
        kind.second =
            conditions_at(geometry_.physical(crossing.point), crossing.direction, -1, true);
      parts[kind].first.push_back(crossing);
      parts[kind].second.push_back(crossing.direction);
    }
    for (auto& [kind, part] : parts) {
      const auto& [materials, conditions] = kind;
      const std::array cells{patch_.cell_of(materials[0]), patch_.cell_of(materials[1])};
      if (cells[0] == Site::no_cell) continue;
      Nodes nodes =
          d_.nodes(std::move(part.first), patch_.cells[cells[0]].frame, std::move(part.second));
      if (materials[1] == Geometry::outside) {
        add_conditions(cells[0], conditions, std::move(nodes), true);
      } else if (cells[1] != Site::no_cell && system_.curved_jumps != nullptr) {
        Site site{system_.curved_jumps, std::make_shared<Nodes>(std::move(nodes))};
        for (const int side : {0, 1})
          site.sides[side] = side_of(d_, patch_, cells[side], site, side);
        patch_.sites.push_back(std::move(site));
      }
    }
  }

  const Discretization& d_;
  const System& system_ = d_.system;
  const Geometry& geometry_ = d_.geometry;
  Patch& patch_;
};

/// Where two frames meet on the plane; nothing if they do not.
std::optional<Box> common_face(const Box& below, const Box& above, int axis) {
  Box face = below.face(axis, true);
  for (int other = 0; other < max_coordinates; ++other) {
    if (!face.axes()[other]) continue;
    face.lower[other] = std::max(face.lower[other], above.lower[other]);
    face.upper[other] = std::min(face.upper[other], above.upper[other]);
    if (!(face.width(other) > 0)) return std::nullopt;
  }
  return face;
}

}  // namespace

Patch::Patch(const Discretization& d, const Box& own_box) : Division(d, own_box), box(own_box) {
  PatchSites(d, *this).add();
}

std::vector<Site> sites_between(const Discretization& d, const Patch& below, const Patch& above,
                                int axis) {
  const Geometry& geometry = d.geometry;
  const Direction direction = geometry.across(axis, true);
  const double place = below.box.upper[axis];
  std::vector<Site> sites;
  for (std::size_t a = 0; a < below.cells.size(); ++a) {
    for (std::size_t b = 0; b < above.cells.size(); ++b) {
      const Cell& first = below.cells[a];
      const Cell& second = above.cells[b];
      const std::optional<Box> face = common_face(first.frame, second.frame, axis);
      if (!face || first.frame.upper[axis] != place ||
          second.frame.lower[axis] != above.box.lower[axis])
        continue;
      const bool is_cut = first.is_cut() || second.is_cut();
      const bool jumps =
          geometry.is_break(axis, place) || (is_cut && first.material != second.material &&
                                             below.cell_of(second.material) == Site::no_cell);
      const auto is_shared = [&](const Point& point) {
        return is_in(geometry, first, direction.on_side(point, 0)) &&
               is_in(geometry, second, direction.on_side(point, 1));
      };
      std::optional<Nodes> nodes =
          is_cut ? d.nodes_where(*face, geometry.curved, is_shared, {direction})
                 : d.grid(*face, d.units.degree + 1, {direction});
      const Relation* relation = jumps ? d.system.planar_jumps[axis] : d.system.continuity[axis];
      if (!nodes || relation == nullptr) continue;
      Site site{relation, std::make_shared<Nodes>(std::move(*nodes))};
      site.shift[axis] = above.box.lower[axis] - place;
      site.sides = {side_of(d, below, static_cast<int>(a), site, 0),
                    side_of(d, above, static_cast<int>(b), site, 1)};
      site.projection = d.projection(*site.nodes);
      sites.push_back(std::move(site));
    }
  }
  return sites;
}

}  // namespace jetpinn::space
