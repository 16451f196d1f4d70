#pragma once

#include <memory>

#include "forward/solver.hpp"
#include "patches/fields.hpp"
#include "patches/mesh.hpp"

namespace jetpinn::patches {

/// A solved mesh in the terms of the forward solvers' contract.
struct Outcome {
  forward::Result result;
  std::shared_ptr<PatchFields> fields;
  /// The conditions' misses as rows of a response, each divided by its size.
  Matrix misses{};
  Vector miss_sizes{};
};

Outcome outcome_of(const Discretization& given, const Mesh& mesh,
                   const problem::Unknowns& unknowns);

/// The patches that have been marched so far, and no number beyond them.
std::shared_ptr<PatchFields> unfinished_fields(const Discretization& d, const Mesh& mesh,
                                               const problem::Unknowns& unknowns);

/// The misses that an unknown can change.
Matrix constraints_among(const Matrix& misses);

}  // namespace jetpinn::patches
