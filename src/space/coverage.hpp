#pragma once

#include <string>
#include <vector>

namespace jetpinn::space {

class CellFields;
struct Mesh;
struct System;

/// What can be told of the conditions before a solve. Each is a sentence, or nothing.
struct Coverage {
  /// On a part of the boundary with fewer conditions than the equations take, whatever the fields.
  std::string lacking;
  /// On a condition that patches find no place for.
  std::string unplaced;
};
Coverage coverage_of(const System& system, const std::vector<double>& unknowns);

/// A sentence on a part of the boundary with fewer conditions than the equations take at these
/// fields, as where a flow enters; else nothing.
std::string lacking_condition(const Mesh& mesh, const CellFields& fields);

}  // namespace jetpinn::space
