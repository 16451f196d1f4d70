#include "space/fields.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "space/mesh.hpp"

namespace jetpinn::space {
namespace {

/// Where a fork leads, once so many forks and cells stand before.
int shifted(int target, std::size_t forks, Index cells) {
  if (target == FlatCells::outside) return target;
  return target >= 0 ? target + static_cast<int>(forks) : target - static_cast<int>(cells);
}

/// What the mesh's orthonormal units are as multiples of plain Legendre products.
Vector norms_of(const Units& units) {
  Vector squares = Vector::Ones(units.count());
  for (Index unit = 0; unit < units.count(); ++unit) {
    for (const int degree : units.degrees[unit]) squares[unit] *= 2 * degree + 1;
  }
  return squares.cwiseSqrt();
}

int add_slab_forks(const std::vector<int>& roots, const std::vector<double>& starts, int time,
                   std::size_t first, std::size_t last, std::vector<FlatCells::Fork>& forks) {
  if (last - first == 1) return roots[first];
  const std::size_t middle = (first + last) / 2;
  forks.push_back({time, add_slab_forks(roots, starts, time, first, middle, forks),
                   add_slab_forks(roots, starts, time, middle, last, forks), starts[middle]});
  return static_cast<int>(forks.size()) - 1;
}

}  // namespace

CellFields::CellFields(Domain own_domain, int field_count, Index columns)
    : degrees(1), fields(field_count), domain(std::move(own_domain)) {
  has_correction = columns > 1;
  weights.resize(0, columns);
  sizes.assign(fields, 1);
}

CellFields::CellFields(const Mesh& mesh, const std::vector<Matrix>& columns)
    : degrees(mesh.d.units.degrees),
      fields(mesh.d.system.field_count()),
      domain(mesh.d.system.domain) {
  const Units& units = mesh.d.units;
  const Vector norms = norms_of(units);
  has_correction = columns.size() > 1;
  weights.resize(columns.front().size(), static_cast<Index>(columns.size()));
  for (Index c = 0; c < weights.cols(); ++c) weights.col(c) = columns[c].reshaped();
  for (Index cell = 0; cell < mesh.size(); ++cell) {
    const Cell& own = *mesh.cells[cell].cell;
    add_frame(mesh.d.geometry.physical(own.frame), frames);
    for (Index row = cell * fields * units.count(); row < (cell + 1) * fields * units.count();) {
      const Index first = row;
      for (const Index run : units.runs) {
        auto part = weights.middleRows(std::exchange(row, row + run), run);
        if (own.is_cut()) part = own.recombination.topLeftCorner(run, run) * part;
      }
      weights.middleRows(first, units.count()).array().colwise() *= norms.array();
    }
  }
  root = add_forks(mesh, mesh.partition, norms);
  if (const int time = mesh.d.system.time; time >= 0) {
    domain.ranges[time].lower = mesh.d.geometry.begin;
    domain.ranges[time].upper = mesh.d.geometry.begin + mesh.d.geometry.duration;
  }
}

CellFields::CellFields(const std::vector<std::shared_ptr<const CellFields>>& slabs, int time)
    : degrees(slabs.front()->degrees),
      fields(slabs.front()->fields),
      domain(slabs.front()->domain) {
  has_correction = slabs.front()->has_correction;
  Index rows = 0;
  for (const auto& slab : slabs) rows += slab->weights.rows();
  weights.resize(rows, slabs.front()->weights.cols());
  const std::size_t curve_size = 2 * domain.ranges.size() + degrees.size();
  std::vector<int> roots;
  std::vector<double> starts;
  for (const auto& slab : slabs) {
    const std::size_t known = forks.size();
    const std::size_t known_curves = curves.size() / curve_size;
    for (FlatCells::Fork fork : slab->forks) {
      fork.below = shifted(fork.below, known, count());
      fork.above = shifted(fork.above, known, count());
      if (fork.axis == FlatCells::curved) fork.place += static_cast<double>(known_curves);
      forks.push_back(fork);
    }
    roots.push_back(shifted(slab->root, known, count()));
    starts.push_back(slab->domain.ranges[time].lower);
    weights.middleRows(count() * fields * units_per_patch(), slab->weights.rows()) = slab->weights;
    frames.insert(frames.end(), slab->frames.begin(), slab->frames.end());
    curves.insert(curves.end(), slab->curves.begin(), slab->curves.end());
  }
  Range& range = domain.ranges[time];
  range.upper = slabs.back()->domain.ranges[time].upper;
  roots.push_back(FlatCells::outside);
  starts.push_back(range.upper + Domain::rounding * range.length());
  root = add_slab_forks(roots, starts, time, 0, roots.size(), forks);
}

void CellFields::add_frame(const Box& box, std::vector<double>& to) const {
  for (int axis = 0; axis < domain.dimension(); ++axis)
    to.insert(to.end(), {box.middle(axis), box.width(axis) / 2});
}

int CellFields::add_forks(const Mesh& mesh, const Partition& part, const Vector& norms) {
  if (!part.is_leaf()) {
    forks.push_back({part.axis, add_forks(mesh, part.parts[0], norms),
                     add_forks(mesh, part.parts[1], norms), part.parts[0].box.upper[part.axis]});
    return static_cast<int>(forks.size()) - 1;
  }
  const Patch& patch = *mesh.patches[part.index];
  const std::size_t known = forks.size();
  const auto moved = [&](int target) {
    return shifted(target, known, mesh.first_cells[part.index]);
  };
  for (std::size_t f = 0; f < patch.forks.size(); ++f) {
    const std::size_t curve = curves.size() / (2 * domain.ranges.size() + degrees.size());
    forks.push_back({FlatCells::curved, moved(patch.forks[f].below), moved(patch.forks[f].above),
                     static_cast<double>(curve)});
    add_frame(mesh.d.geometry.physical(patch.box), curves);
    const Vector plain = patch.curves[f].cwiseProduct(norms);
    curves.insert(curves.end(), plain.begin(), plain.end());
  }
  return moved(patch.root);
}

Box CellFields::frame(Index cell) const {
  Box box;
  const double* own = &frames[2 * cell * domain.dimension()];
  for (int axis = 0; axis < domain.dimension(); ++axis, own += 2) {
    box.lower[axis] = own[0] - own[1];
    box.upper[axis] = own[0] + own[1];
  }
  return box;
}

FlatCells CellFields::flat() const {
  FlatCells flat{forks.data(), frames.data(), weights.data(), curves.data(), degrees.data()};
  flat.root = root;
  flat.dimension = domain.dimension();
  flat.degree = degrees.empty() ? 0 : total_order(degrees.back());
  flat.units = units_per_patch();
  flat.fields = fields;
  for (int axis = 0; axis < flat.dimension; ++axis) {
    flat.lower[axis] = domain.ranges[axis].lower;
    flat.length[axis] = domain.ranges[axis].length();
    flat.periodic[axis] = domain.ranges[axis].periodic;
  }
  return flat;
}

void CellFields::read_fields(const double* point, const std::vector<Argument>& arguments,
                             Eigen::Ref<Matrix> rows) const {
  const FlatCells cells = flat();
  thread_local Vector basis;
  basis.resize(cells.units);
  const Argument* known = nullptr;
  FlatCells::Place place{};
  Index cell = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& read = arguments[i];
    if (read.kind != Argument::Kind::field) continue;
    const bool has_moved = known == nullptr || !(known->mirror == read.mirror);
    if (has_moved) {
      std::copy_n(point, cells.dimension, place.begin());
      if (read.mirror) {
        double& mirrored = place[read.mirror->coordinate.axis];
        mirrored = 2 * read.mirror->position - mirrored;
      }
      place = cells.wrapped(place.data());
      cell = cells.owner(place);
    }
    if (cell >= 0 && (has_moved || !(known->derivative == read.derivative))) {
      basis.setZero();
      for (const Partial& part : read.derivative) {
        cells.for_each_unit(&frames[2 * cell * cells.dimension], place, part.orders,
                            [&](int unit, double value) { basis[unit] += part.weight * value; });
      }
    }
    known = &read;
    for (Index c = 0; c < rows.cols(); ++c) {
      rows(static_cast<Index>(i), c) =
          cell < 0 ? NAN
                   : basis.dot(weights.col(c).segment((cell * fields + read.index) * cells.units,
                                                      cells.units));
    }
  }
}

Points CellFields::probe_points() const {
  constexpr int wanted = 128;
  return sample(domain, {}, wanted, Layout::low_discrepancy);
}

}  // namespace jetpinn::space
