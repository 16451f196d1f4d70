#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "jetpinn/formula.hpp"
#include "jetpinn/geometry.hpp"

namespace jetpinn {

/// Open bounds on an unknown.
struct Bounds {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};
inline constexpr Bounds positive{0};

struct UnknownDeclaration {
  std::string name;
  double start = 0;
  Bounds bounds{};
};

/// What was believed of an unknown before the readings: a normal distribution.
struct UnknownPrior {
  Unknown unknown;
  double mean = 0;
  double deviation = 1;
};

struct FieldOptions {
  /// Empty for all coordinates. A field of fewer, such as a coefficient k(x), has its own network.
  std::vector<Coordinate> depends_on{};
  /// Fit the logarithm. Set it for a population that grows or decays through several decades.
  bool positive = false;
  /// Fields with one number share a network, whose shape `Options::networks[network]` can set.
  int network = 0;
};

struct FieldDeclaration {
  std::string name;
  FieldOptions options{};
};

enum class NoiseModel : std::uint8_t {
  normal,
  lognormal,     ///< the level is that of the readings' logarithms
  proportional,  ///< the level is a share of the true value
  poisson,       ///< counts: the variance is the true value
  student,       ///< heavy tails, so that a wild reading counts for little
};

/// Between neighbouring readings on a line.
enum class Correlation : std::uint8_t {
  automatic,  ///< tested for; if it is there, the error bars are widened
  none,
  ar1,  ///< fitted as an autoregression, which also moves the estimates
};

enum class Censoring : std::uint8_t { none, below, above };

/// What is known of some readings' noise, besides its level.
struct NoiseDetails {
  NoiseModel model = NoiseModel::normal;
  Correlation correlation = Correlation::automatic;
  /// Estimate one level for all outputs, which must then have one unit.
  bool pooled = false;
  /// Empty, or for each value its standard deviation.
  std::vector<double> deviations{};
  /// Empty, or for each value whether it is only a limit that the reading lay below or above.
  std::vector<Censoring> censoring{};
  /// Empty, or for each point its line in a file, for messages.
  std::vector<std::size_t> lines{};
};

/// Measured values of a formula: for each point, one for each output. NaN marks a missing one.
struct Readings {
  Points points;
  std::vector<double> values;
  /// The standard deviation of each output's noise, or one for all. Left empty, a level is
  /// estimated for each output, and is shared by all observations of the same name.
  std::vector<double> noise{};
  NoiseDetails details{};
};

struct Term {
  enum class Role : std::uint8_t {
    equation,
    condition,
    observation,
    mean,        ///< the formula's mean over the region has a known value
    bound,       ///< the formula stays within `bounds`
    smoothness,  ///< the formula is small: it decides only what nothing else does
  };

  std::string name;
  Role role = Role::equation;
  Formula formula;
  Region region{};
  /// What the outputs should equal: one for each output, or `Readings::values`. Empty for zeros.
  std::vector<double> values{};
  std::vector<double> noise{};
  Bounds bounds{};
  /// Multiplies the term's mean square, on top of the automatic weight if `Options::scale` is set.
  double weight = 1;
  /// How many points to draw; 0 leaves it to the solver.
  int points = 0;
  /// A name for each output, in reports. An output that is a plain field needs none.
  std::vector<std::string> labels{};
  NoiseDetails details{};

  /// False if the readings came from no file, or have been trimmed since.
  [[nodiscard]] bool has_lines() const {
    return details.lines.size() * formula.outputs() == values.size();
  }
};

/// At one place on a line, some fields or derivatives take new values. At that place itself, they
/// have the new ones already.
struct Event {
  std::string name;
  /// Of constants and unknowns alone.
  Formula place;
  std::vector<Field> targets;
  /// One output for each target, from the fields as they were just before.
  Formula values;
};

/// A place at which a functor jumps or has a kink, or near which it has a narrow pulse.
struct Break {
  Coordinate coordinate;
  /// Of constants and unknowns alone.
  Formula place;
};

struct DerivedQuantity {
  std::string name;
  Formula formula;
};

/// What is known and what is sought. An inverse problem is a forward one with unknowns and
/// readings.
struct Problem {
  Domain domain;
  std::vector<FieldDeclaration> fields;
  std::vector<UnknownDeclaration> unknowns;
  std::deque<Term> terms;
  std::vector<DerivedQuantity> derived;
  std::vector<Event> events{};
  std::vector<Break> breaks{};
  std::vector<UnknownPrior> unknown_priors{};

  Coordinate coordinate(std::string name, double lower, double upper);
  /// Every field repeats with the period `upper − lower`, exactly.
  Coordinate periodic_coordinate(std::string name, double lower, double upper);
  Field field(std::string name, FieldOptions options = {});
  Unknown unknown(std::string name, double start, Bounds bounds = {});

  /// Every output of `residual` is zero throughout the domain.
  Term& equation(std::string name, Formula residual);
  /// The outputs of `formula` equal `values`, or zero, on the region.
  Term& condition(std::string name, Region region, Formula formula,
                  std::vector<double> values = {});
  Term& observe(std::string name, Formula formula, Readings readings);
  /// Events at one place happen in the order of these calls.
  void event(std::string name, Formula place, std::vector<Field> targets, Formula values);
  void declare_break(Coordinate coordinate, Formula place);
  /// A function of the unknowns, to be reported with its standard error.
  void derive(std::string name, Formula formula);

  /// Every field's value.
  [[nodiscard]] Formula all_fields() const;

  /// Throws `InputError` for anything that no solver could use.
  void validate() const;
  void validate_declarations() const;
  /// The same for a formula, and for the points at which it is to be evaluated.
  void validate(const std::string& name, const Formula& formula) const;
  void validate(const std::string& name, const Formula& formula, const Points& points) const;
};

/// The names of ranges, fields, unknowns or the like.
template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const Named& item : list) names.push_back(item.name);
  return names;
}

}  // namespace jetpinn
