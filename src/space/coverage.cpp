#include "space/coverage.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "space/fields.hpp"
#include "space/mesh.hpp"
#include "space/symbol.hpp"

namespace jetpinn::space {
namespace {

/// The first boundary point of the patch with fewer conditions than `needed(point, normal)`.
template <class Needed>
std::string lacking_in(const Discretization& d, const Patch& patch, Needed needed) {
  for (const Patch::Boundary& boundary : patch.boundary) {
    const Point point = d.geometry.physical(boundary.point);
    const int count = needed(point, boundary.direction);
    if (boundary.conditions >= count) continue;
    return fmt::format("The equations take {} condition{} on the boundary at {}, which has {}.",
                       count, count > 1 ? "s" : "", d.system.domain.describe(point.data()),
                       boundary.conditions);
  }
  return "";
}

}  // namespace

Coverage coverage_of(const System& system, const std::vector<double>& unknowns) {
  constexpr int degree = 2;
  constexpr std::size_t most_patches = 100'000;
  constexpr std::size_t most_slabs = 8;
  Discretization d(system, unknowns, degree);
  if (!d.geometry.has_all_cuts) return {"", "The equations switch at too many places."};
  const std::vector<double> times =
      system.time < 0 ? std::vector{0.0, 1.0} : d.geometry.cuts[system.time];
  const std::size_t slabs = std::min(times.size() - 1, most_slabs);
  const auto needed = [&](const Point& point, const Direction& outward) {
    const auto at_level = [&](double level) {
      return conditions_taken(d.geometry, point, outward, [=](const Argument& read) {
        return read.derivative == Derivative{Partial{}} ? level : 0;
      });
    };
    return system.is_linear ? at_level(1) : std::min(at_level(1), at_level(-1));
  };
  std::set<const Scan*> placed;
  bool has_seen_all = slabs + 1 == times.size();
  for (std::size_t slab = 0; slab < slabs; ++slab) {
    d.geometry.begin = times[slab];
    d.geometry.duration = times[slab + 1] - times[slab];
    Mesher mesher(d);
    Partition partition = mesher.coarsest();
    const Mesher::Clearing clearing = mesher.clear(partition, HUGE_VAL, most_patches);
    if (clearing.is_too_large) return {"", "Its shapes take too many patches."};
    has_seen_all = has_seen_all && !clearing.needs_shorter_slab;
    for (const Partition* leaf :
         clearing.needs_shorter_slab ? std::vector<Partition*>() : partition.leaves()) {
      const std::shared_ptr<const Patch> patch = mesher.patch(leaf->box);
      for (const Site& site : patch->sites) placed.insert(site.scan);
      if (std::string lacking = lacking_in(d, *patch, needed); !lacking.empty())
        return {lacking, ""};
    }
  }
  for (const Condition& condition : system.conditions) {
    if (has_seen_all && !placed.contains(&condition.scan))
      return {"", fmt::format("Patches find no place for '{}'.", condition.relation->name)};
  }
  return {};
}

std::string lacking_condition(const Mesh& mesh, const CellFields& fields) {
  const System& system = mesh.d.system;
  std::vector<Argument> read(1);
  Matrix value(1, 1);
  const auto needed = [&](const Point& point, const Direction& outward) {
    const Point inner = outward.on_side(point, 0);
    return conditions_taken(mesh.d.geometry, point, outward, [&](const Argument& argument) {
      if (system.is_linear) return 0.0;
      read[0] = argument;
      fields.read_fields(inner.data(), read, value);
      return value(0, 0);
    });
  };
  for (const auto& patch : mesh.patches) {
    if (std::string lacking = lacking_in(mesh.d, *patch, needed); !lacking.empty()) return lacking;
  }
  return "";
}

}  // namespace jetpinn::space
