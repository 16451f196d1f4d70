#pragma once

#include <vector>

#include "jetpinn/problem.hpp"
#include "linalg/dense.hpp"
#include "problem/unknowns.hpp"

namespace jetpinn::forward {

/// Columns of a response, which has a row for each output at each point.
namespace column {
inline constexpr Index value = 0;
/// The estimated change that would remove the solver's own error, where its shape is known.
inline constexpr Index correction = 1;
/// One for each unknown's parameter, then one for each free mode: a change of the fields that the
/// equations and conditions allow.
inline constexpr Index first_sensitivity = 2;
}  // namespace column

/// The fields at some values of the unknowns, from either method.
class Approximation {
 public:
  virtual ~Approximation() = default;

  [[nodiscard]] virtual Vector values(const Formula& formula, const Points& points) const = 0;
  /// Only for fields that have come from a solver, and not from a file.
  [[nodiscard]] virtual Matrix respond(const Formula& formula, const Points& points) const = 0;

  [[nodiscard]] virtual problem::Unknowns unknowns() const = 0;
  /// How many sensitivities a response has.
  [[nodiscard]] virtual Index directions() const = 0;
  /// The size against which the field's errors are measured.
  [[nodiscard]] virtual double size(int field) const = 0;
  /// A few points spread over the domain, on which a change of the fields is measured.
  [[nodiscard]] virtual Points probe_points() const = 0;

  /// For each sensitivity, the norm of its response on the `Probe`.
  [[nodiscard]] virtual Vector effects(const Problem& problem) const;

  [[nodiscard]] Index free_modes() const { return directions() - unknowns().size(); }
};

/// Each field, or the slope of one that is a gauge, scaled so that the norm of all rows is a change
/// relative to the fields' sizes.
struct Probe {
  Formula formula;
  Points points;
  std::vector<double> scales;

  Probe(const Problem& problem, const Approximation& fields);

  /// Scales values or a response on it.
  [[nodiscard]] Matrix scaled(Matrix rows) const;
  [[nodiscard]] Matrix respond(const Approximation& fields) const {
    return scaled(fields.respond(formula, points));
  }
  [[nodiscard]] Vector values(const Approximation& fields) const {
    return scaled(fields.values(formula, points));
  }
};

}  // namespace jetpinn::forward
