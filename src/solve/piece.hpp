#pragma once

#include <vector>

#include "jetpinn/problem.hpp"
#include "optimize/dense.hpp"
#include "optimize/levenberg_marquardt.hpp"
#include "problem/model.hpp"

namespace jetpinn::solver {

using optimize::Index;
using optimize::Matrix;
using optimize::Vector;

/// A model that solves the physics up to `until` on the first coordinate, and how it would change.
struct Piece {
  problem::Model model;
  double until = 0;
  /// Changes of the parameters that keep the physics solved. The first corrects the model's own
  /// error. Then comes one for each unknown's parameter, and one for each free mode: a change of
  /// the fields that the equations and conditions allow.
  Matrix directions{};
  double damping = optimize::first_damping;
};

/// Columns of a response, which has a row for each output at each point.
namespace column {
inline constexpr Index value = 0;
inline constexpr Index correction = 1;
inline constexpr Index first_sensitivity = 2;
}  // namespace column

/// The formula's values, and its derivatives along each of the pieces' directions.
Matrix respond(const std::vector<Piece>& pieces, const Domain& domain, const Formula& formula,
               const Points& points);

}  // namespace jetpinn::solver
