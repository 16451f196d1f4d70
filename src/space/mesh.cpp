#include "space/mesh.hpp"

#include <algorithm>
#include <cmath>

#include "parallel/items.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::space {
namespace {

void split_coarsest(const Geometry& geometry, Partition& part, Axes axes) {
  for (Partition& half : part.parts) split_coarsest(geometry, half, axes);
  if (!part.is_leaf() || axes.none()) return;
  part.split(only(first_of(axes)));
  // A patch is never its own neighbour.
  part.is_fixed = geometry.system.domain.ranges[part.axis].periodic;
  split_coarsest(geometry, part, axes & ~only(part.axis));
}

bool hides_place(const Relation& relation) {
  return problem::is_opaque(relation.formula) &&
         problem::reads(relation.formula, Argument::Kind::coordinate);
}

/// Only points show what a functor does with the place.
void split_for_functors(const Discretization& d, Partition& partition) {
  constexpr double fewest_points = 3000;
  const double each = std::pow(d.points(), d.system.dimension());
  for (auto leaves = partition.leaves(); each * static_cast<double>(leaves.size()) < fewest_points;
       leaves = partition.leaves()) {
    for (Partition* leaf : leaves) {
      leaf->split(d.units.axes & ~only(d.system.time));
      leaf->is_fixed = true;
    }
  }
}

double flops_to_make(const Discretization& d, std::size_t count) {
  const double cut = d.geometry.curved.empty() ? 0 : 20 * std::pow(d.units.base_count(), 3);
  return static_cast<double>(count) * (1e5 + cut);
}

/// Rows in a thin patch stand for sources that its thick neighbours feel, and would count for too
/// little on the patch's own scale.
void grade_widths(Mesh& mesh, const std::vector<std::array<int, 3>>& neighbours) {
  constexpr double steepest = 4;
  for (const auto& patch : mesh.patches) {
    Point& widths = mesh.graded_widths.emplace_back();
    for (int axis = 0; axis < max_coordinates; ++axis) widths[axis] = patch->box.width(axis);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const auto [below, above, axis] : neighbours) {
      double& first = mesh.graded_widths[below][axis];
      double& second = mesh.graded_widths[above][axis];
      const double least = std::max(first, second) / steepest;
      if (std::min(first, second) >= least) continue;
      (first < second ? first : second) = least;
      changed = true;
    }
  }
}

void add_site(Mesh& mesh, Site site, std::array<int, 2> patches) {
  for (const int side : {0, 1}) {
    int& cell = site.sides[side].cell;
    if (cell == Site::no_cell) continue;
    cell += mesh.first_cells[patches[side]];
    Mesh::Member& member = mesh.cells[cell];
    const bool repeats = !member.sites.empty() &&
                         site.sides[side].table == mesh.sites[member.interior].sides[0].table;
    if ((member.cell->is_cut() || site.nodes->grid == 0) && !repeats)
      mesh.bytes += site.sides[side].table->bytes();
    member.sites.push_back({static_cast<int>(mesh.sites.size()), side});
  }
  mesh.sites.push_back(std::move(site));
}

}  // namespace

Partition Mesher::coarsest() const {
  auto planes = d_.geometry.cuts;
  Axes whole;
  for (int axis = 0; axis < d_.system.dimension(); ++axis) {
    whole[axis] = axis != d_.system.time && planes[axis].size() == 2;
    if (axis == d_.system.time) planes[axis].clear();
  }
  Partition partition = Partition::grid(d_.geometry.root(), planes);
  split_coarsest(d_.geometry, partition, whole);
  if (std::ranges::any_of(d_.system.relations, hides_place)) split_for_functors(d_, partition);
  return partition;
}

Axes Mesher::curved_axes(const Box& box) const {
  // At a cusp or a crossing no box is small enough.
  constexpr double narrowest = 1e-6;
  Axes axes;
  for (const Switch* own : d_.geometry.active(box, d_.geometry.curved))
    axes |= axes_to_clear(d_.geometry, box, *own);
  for (int axis = 0; axis < d_.system.dimension(); ++axis) {
    if (d_.geometry.physical(box).width(axis) < narrowest * d_.geometry.whole().width(axis))
      axes.reset(axis);
  }
  return axes;
}

Axes Mesher::unclear_axes(const Box& box, double goal) {
  const Geometry& geometry = d_.geometry;
  Axes axes = curved_axes(box);
  if (axes.any()) return axes;
  for (const Site& site : patch(box)->sites) {
    if (site.scan == nullptr) continue;
    axes |= site.scan->unseen(geometry.physical(site.nodes->extent), geometry.whole(), d_.points(),
                              goal, geometry.unknowns);
  }
  return geometry.divisible(box, axes);
}

Mesher::Clearing Mesher::clear(Partition& partition, double goal, std::size_t most_patches) {
  Clearing result;
  std::vector<Partition*> open = partition.leaves();
  for (std::size_t count = open.size(); !open.empty();) {
    result.is_too_large = count > most_patches;
    if (result.is_too_large) break;
    std::vector<Box> boxes;
    for (const Partition* leaf : open) {
      if (patches_.count(leaf->box) == 0 && curved_axes(leaf->box).none())
        boxes.push_back(leaf->box);
    }
    make_patches(boxes);
    std::vector<Partition*> next;
    for (Partition* leaf : open) {
      const Axes axes = unclear_axes(leaf->box, goal);
      const Axes in_space = axes & ~only(d_.system.time);
      result.needs_shorter_slab |= axes != in_space;
      if (in_space.none()) continue;
      leaf->split(in_space);
      result.has_split = true;
      const std::vector<Partition*> parts = leaf->leaves();
      next.insert(next.end(), parts.begin(), parts.end());
      count += parts.size() - 1;
    }
    if (result.needs_shorter_slab) break;
    open = std::move(next);
  }
  return result;
}

std::shared_ptr<const Patch> Mesher::patch(const Box& box) {
  std::shared_ptr<const Patch>& known = patches_[box];
  if (!known) known = std::make_shared<Patch>(d_, box);
  return known;
}

void Mesher::make_patches(const std::vector<Box>& boxes) {
  std::vector<std::shared_ptr<const Patch>> made(boxes.size());
  // Materials are numbered as they are met, and results must not depend on a race.
  const bool is_serial = std::ranges::any_of(d_.geometry.curved, &Switch::in_equations);
  parallel::for_each_item("jetpinn::patches", boxes.size(),
                          is_serial ? 0 : flops_to_make(d_, boxes.size()),
                          [&](std::size_t i) { made[i] = std::make_shared<Patch>(d_, boxes[i]); });
  for (const auto& own : made) patches_[own->box] = own;
}

void Mesher::add_faces(Mesh& mesh) {
  const Box root = d_.geometry.root();
  std::vector<std::array<int, 3>> neighbours;
  for (int below = 0; below < static_cast<int>(mesh.patches.size()); ++below) {
    for (int axis = 0; axis < d_.system.dimension() && !mesh.patches[below]->cells.empty();
         ++axis) {
      Box face = mesh.patches[below]->box.face(axis, true);
      if (face.lower[axis] == root.upper[axis]) {
        if (!d_.system.domain.ranges[axis].periodic) continue;
        face = face.slice(axis, root.lower[axis]);
      }
      mesh.partition.for_each_above(face, axis, [&](const Partition& above) {
        if (!mesh.patches[above.index]->cells.empty())
          neighbours.push_back({below, above.index, axis});
      });
    }
  }
  std::map<Face, std::vector<Site>> kept;
  std::vector<std::vector<Site>*> sites;
  std::vector<std::size_t> missing;
  for (const auto [below, above, axis] : neighbours) {
    const Face face{mesh.patches[below]->box, mesh.patches[above]->box, axis};
    auto known = faces_.extract(face);
    if (known.empty()) missing.push_back(sites.size());
    sites.push_back(known.empty() ? &kept[face] : &kept.insert(std::move(known)).position->second);
  }
  parallel::for_each_item(
      "jetpinn::faces", missing.size(), flops_to_make(d_, missing.size()) / 10, [&](std::size_t i) {
        const auto [below, above, axis] = neighbours[missing[i]];
        *sites[missing[i]] = sites_between(d_, *mesh.patches[below], *mesh.patches[above], axis);
      });
  for (std::size_t i = 0; i < neighbours.size(); ++i) {
    for (const Site& site : *sites[i]) add_site(mesh, site, {neighbours[i][0], neighbours[i][1]});
  }
  faces_ = std::move(kept);
  grade_widths(mesh, neighbours);
}

Mesh Mesher::mesh(Partition partition) {
  Mesh mesh{d_, std::move(partition)};
  for (const Partition* leaf : mesh.partition.leaves()) {
    const Patch& own = *mesh.patches.emplace_back(patch(leaf->box));
    mesh.first_cells.push_back(static_cast<int>(mesh.cells.size()));
    for (std::size_t cell = 0; cell < own.cells.size(); ++cell)
      mesh.cells.push_back(
          {&own.cells[cell], leaf->index, static_cast<int>(mesh.sites.size() + cell)});
    for (const Site& site : own.sites) add_site(mesh, site, {leaf->index, leaf->index});
  }
  add_faces(mesh);
  // A march comes back to patches that it has had.
  const std::size_t spare = d_.system.time < 0 ? 0 : mesh.patches.size() + 64;
  if (patches_.size() > mesh.patches.size() + spare) {
    patches_.clear();
    for (const auto& own : mesh.patches) patches_[own->box] = own;
  }
  return mesh;
}

void Mesher::forget() {
  patches_.clear();
  faces_.clear();
}

}  // namespace jetpinn::space
