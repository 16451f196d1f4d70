#pragma once

#include <memory>
#include <vector>

#include "patches/solver.hpp"
#include "problem/parts.hpp"

// Problems that fall into independent parts, such as experiments. Each has patches of its own.
namespace jetpinn::patches {

struct LinePart : problem::Part {
  LinePart(problem::Part part, analysis::LineSystem own, const Line& whole)
      : Part(std::move(part)), system(std::move(own)), line{problem, system, &whole} {}

  analysis::LineSystem system;
  Line line;
};

/// A `PatchSolver` or, if the line has parts, one for each, on the threads and ranks. Those give a
/// `forward::Composite`, and share the budget.
std::unique_ptr<forward::Solver> make_solver(const Line& line, forward::Record& record,
                                             PatchSolver::Start start);

/// Patches, and the numbers that their fields have in the whole.
struct Piece {
  const PatchFields* patches = nullptr;
  std::vector<int> fields;
};

/// Empty unless the fields are on patches along a line.
std::vector<Piece> pieces_of(const forward::Approximation& fields, std::size_t field_count);

/// The work of the solve that gave these fields.
double work_of(const forward::Approximation& fields);

/// The same fields on the patches that all pieces have in common, without their sensitivities. Null
/// unless they are on patches along a line.
std::shared_ptr<const PatchFields> on_one_mesh(
    const std::shared_ptr<const forward::Approximation>& fields, std::size_t field_count);

}  // namespace jetpinn::patches
