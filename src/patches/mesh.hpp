#pragma once

#include <functional>
#include <string>
#include <vector>

#include "patches/tolerance.hpp"

namespace jetpinn::patches {

/// Solved patches in order. Their columns are the tangents up to the last unknown's, and then the
/// free modes.
struct Mesh {
  std::vector<Patch> patches;
  Extents extents;
  /// Why the patches are no solution, or stop short of the end; else empty.
  std::string failure{};
  /// It was marched, from these slots, on Radau's nodes.
  bool is_marched = false;
  Matrix start{};
  /// It could not even begin, and `failure` names what is no number.
  bool is_undefined = false;
};

/// Is told of each piece of work in multiply-adds, and of the patches so far. It gives the reason
/// to stop, or else nothing.
using Budget = std::function<std::string(double work, const Mesh& mesh)>;

/// The conditions' misses on a mesh, in each of its columns.
struct ConditionRows {
  Matrix rows;
  /// How much each row changes with each slot, in magnitude.
  Matrix responses;
  /// For each row, its condition and the place.
  std::vector<std::pair<const std::string*, double>> origins;

  /// A periodic line's state is the same at both ends, which also counts as conditions. `chosen`
  /// selects among the others. With `densely`, those that hold along the line are tried in every
  /// patch.
  ConditionRows(const Discretization& d, const std::vector<Patch>& patches,
                const std::function<bool(const analysis::Condition&)>& chosen = {},
                bool densely = false);
};

}  // namespace jetpinn::patches
