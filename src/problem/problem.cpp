#include "jetpinn/problem.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "problem/formula_source.hpp"
#include "problem/terms.hpp"

namespace jetpinn {
namespace {

template <class... Values>
void require(bool holds, const char* message, const Values&... values) {
  if (!holds) throw InputError(fmt::format(fmt::runtime(message), values...));
}

bool within(int index, std::size_t count) {
  return index >= 0 && static_cast<std::size_t>(index) < count;
}

void validate_shape(const Domain& domain, const Shape& shape) {
  using Kind = Shape::Kind;
  const std::size_t axes = shape.axes.size();
  const std::size_t numbers = shape.numbers.size();
  const bool whole =
      shape.kind == Kind::everything ||
      (shape.kind == Kind::box && axes > 0 && numbers == 2 * axes) ||
      (shape.kind == Kind::ball && (axes == 2 || axes == 3) && numbers == axes + 1) ||
      (shape.kind == Kind::polygon && axes == 2 && numbers >= 6 && numbers % 2 == 0) ||
      (shape.kind >= Kind::either && shape.kind <= Kind::without && shape.parts.size() == 2);
  require(whole, "a shape is malformed");
  for (const Coordinate x : shape.axes)
    require(within(x.axis, domain.ranges.size()), "a shape uses an undeclared coordinate");
  for (const Shape& part : shape.parts) validate_shape(domain, part);
}

void validate_formula(const Problem& problem, const std::string& name, const Formula& formula) {
  const std::size_t dimension = problem.domain.ranges.size();
  require(formula.outputs() > 0, "'{}' has no outputs", name);
  for (const Argument& argument : formula.arguments()) {
    using Kind = Argument::Kind;
    const bool of_field = argument.kind == Kind::field || argument.kind == Kind::smoothing;
    const std::size_t of_others =
        argument.kind == Kind::unknown ? problem.unknowns.size() : dimension;
    bool known = within(argument.index, of_field ? problem.fields.size() : of_others);
    for (const Partial& part : argument.derivative) {
      for (std::size_t axis = dimension; axis < max_coordinates; ++axis) {
        known = known && part.orders[axis] == 0;
      }
      require(total_order(part.orders) <= max_order,
              "'{}' reads a derivative of order {}; the highest is {}", name,
              total_order(part.orders), max_order);
    }
    require(known, "'{}' reads a handle that belongs to another problem", name);
  }
}

void validate_cloud(const Domain& domain, const std::string& name, const Points& points) {
  require(points.dimension == domain.dimension() &&
              points.coordinates.size() % domain.ranges.size() == 0,
          "the points of '{}' need {} coordinates each", name, domain.dimension());
  require(points.size() > 0, "'{}' has no points", name);
  for (std::ptrdiff_t i = 0; i < points.size(); ++i) {
    if (domain.nearly_contains(points[i])) continue;
    throw InputError(fmt::format("point {} of '{}', at {}, lies outside the domain", i + 1, name,
                                 domain.describe(points[i])));
  }
}

void validate_details(const Term& term) {
  const NoiseDetails& details = term.details;
  const std::size_t count = term.values.size();
  const std::size_t outputs = term.formula.outputs();
  require((details.deviations.empty() || details.deviations.size() == count) &&
              (details.censoring.empty() || details.censoring.size() == count),
          "the details of '{}' do not match its readings in number", term.name);
  for (std::size_t i = 0; i < count; ++i) {
    const double value = term.values[i];
    const bool censored = !details.censoring.empty() && details.censoring[i] != Censoring::none;
    const char* fault =
        std::isnan(value) ? nullptr
        : !details.deviations.empty() &&
                !(details.deviations[i] > 0 && std::isfinite(details.deviations[i]))
            ? "needs a positive standard deviation"
        : details.model == NoiseModel::lognormal && value <= 0
            ? "must be positive under lognormal noise"
        : details.model == NoiseModel::poisson && value < 0 ? "is a count, and cannot be negative"
        : censored && details.model != NoiseModel::normal && details.model != NoiseModel::lognormal
            ? "is a limit, which takes normal or lognormal noise"
        : censored && details.correlation == Correlation::ar1
            ? "is a limit, and so fits no autoregression"
            : nullptr;
    if (fault == nullptr) continue;
    throw InputError(fmt::format(
        "the reading {} {} of '{}' {}", term.has_lines() ? "on line" : "number",
        term.has_lines() ? details.lines[i / outputs] : i / outputs + 1, term.name, fault));
  }
  require(details.correlation != Correlation::ar1 ||
              (details.model != NoiseModel::student && term.region.cloud->dimension == 1),
          "'{}': an autoregression needs one coordinate, and noise without heavy tails", term.name);
}

void validate_term(const Problem& problem, const Term& term) {
  const std::string& name = term.name;
  const std::size_t outputs = term.formula.outputs();
  validate_formula(problem, name, term.formula);
  require(std::isfinite(term.weight) && term.weight > 0, "the weight of '{}' must be positive",
          name);
  if (term.region.cloud) validate_cloud(problem.domain, name, *term.region.cloud);
  for (const Region::Patch& patch : term.region.patches) {
    validate_shape(problem.domain, patch.within);
    if (patch.surface) validate_shape(problem.domain, *patch.surface);
  }
  const auto finite = std::count_if(term.values.begin(), term.values.end(),
                                    [](double value) { return std::isfinite(value); });
  if (term.role != Term::Role::observation) {
    require(term.values.empty() || term.values.size() == outputs,
            "'{}' has {} outputs but {} values", name, outputs, term.values.size());
    require(static_cast<std::size_t>(finite) == term.values.size(),
            "the values of '{}' must be finite", name);
    return;
  }
  const std::size_t expected = term.region.cloud ? term.region.cloud->size() * outputs : 0;
  require(term.values.size() == expected, "'{}' needs {} readings for its points, not {}", name,
          expected, term.values.size());
  require(finite > 0, "every reading of '{}' is missing", name);
  require(std::none_of(term.values.begin(), term.values.end(),
                       [](double value) { return std::isinf(value); }),
          "a reading of '{}' is infinite", name);
  validate_details(term);
  require(term.noise.size() <= 1 || term.noise.size() == outputs,
          "'{}' needs one noise level, or one for each of its {} outputs", name, outputs);
  for (const double noise : term.noise) {
    require(std::isfinite(noise) && noise > 0, "the noise of '{}' must be positive, not {}", name,
            noise);
  }
}

void validate_of_unknowns(const Problem& problem, const std::string& what, const Formula& formula) {
  validate_formula(problem, what, formula);
  const auto is_unknown = [](const Argument& a) { return a.kind == Argument::Kind::unknown; };
  require(formula.outputs() == 1 &&
              std::all_of(formula.arguments().begin(), formula.arguments().end(), is_unknown),
          "{} must be one function of the unknowns alone", what);
}

void validate_event(const Problem& problem, const Event& event) {
  require(problem.domain.is_line(), "'{}': events need a problem with one coordinate", event.name);
  validate_of_unknowns(problem, fmt::format("the place of '{}'", event.name), event.place);
  validate_formula(problem, event.name, event.values);
  require(event.values.outputs() == static_cast<int>(event.targets.size()),
          "'{}' needs one value for each of its targets", event.name);
  for (const Field& target : event.targets) {
    validate_formula(problem, event.name, target);
    require(target.derivative.size() == 1 && target.derivative[0].weight == 1 && !target.mirror,
            "'{}' can set only a field, or one derivative of it", event.name);
  }
  const Range& range = problem.domain.ranges[0];
  if (event.place.inputs() > 0) return;
  const double place = problem::value_at(event.place, {});
  require(place >= range.lower && place <= range.upper, "'{}', at {} = {}, lies outside the domain",
          event.name, range.name, place);
}

}  // namespace

Coordinate Problem::coordinate(std::string name, double lower, double upper) {
  require(domain.dimension() < max_coordinates, "a problem has at most {} coordinates",
          max_coordinates);
  domain.ranges.push_back({std::move(name), lower, upper});
  return {domain.dimension() - 1};
}

Coordinate Problem::periodic_coordinate(std::string name, double lower, double upper) {
  const Coordinate x = coordinate(std::move(name), lower, upper);
  domain.ranges.back().periodic = true;
  return x;
}

Field Problem::field(std::string name, FieldOptions options) {
  fields.push_back({std::move(name), std::move(options)});
  return {static_cast<int>(fields.size()) - 1};
}

Unknown Problem::unknown(std::string name, double start, Bounds bounds) {
  unknowns.push_back({std::move(name), start, bounds});
  return {static_cast<int>(unknowns.size()) - 1};
}

Term& Problem::equation(std::string name, Formula residual) {
  return terms.emplace_back(Term{std::move(name), Term::Role::equation, std::move(residual)});
}

Term& Problem::condition(std::string name, Region region, Formula formula,
                         std::vector<double> values) {
  return terms.emplace_back(Term{std::move(name), Term::Role::condition, std::move(formula),
                                 std::move(region), std::move(values)});
}

Term& Problem::observe(std::string name, Formula formula, Readings readings) {
  Term& term = terms.emplace_back(Term{std::move(name), Term::Role::observation, std::move(formula),
                                       at(std::move(readings.points)), std::move(readings.values),
                                       std::move(readings.noise)});
  term.details = std::move(readings.details);
  return term;
}

void Problem::event(std::string name, Formula place, std::vector<Field> targets, Formula values) {
  events.push_back({std::move(name), std::move(place), std::move(targets), std::move(values)});
}

void Problem::declare_break(Coordinate coordinate, Formula place) {
  breaks.push_back({coordinate, std::move(place)});
}

void Problem::derive(std::string name, Formula formula) {
  derived.push_back({std::move(name), std::move(formula)});
}

void Problem::validate_declarations() const {
  std::set<std::string> names;
  const auto declare = [&](const std::string& name) {
    require(names.insert(name).second, "the name '{}' is declared twice", name);
  };
  const int dimension = domain.dimension();
  require(dimension >= 1 && dimension <= max_coordinates,
          "a problem has 1 to {} coordinates, not {}", max_coordinates, dimension);
  for (const Range& range : domain.ranges) {
    declare(range.name);
    require(std::isfinite(range.length()) && range.length() > 0,
            "the range of '{}', {} to {}, must be finite and increasing", range.name, range.lower,
            range.upper);
  }
  validate_shape(domain, domain.shape);
  require(!fields.empty(), "the problem has no field");
  for (const FieldDeclaration& field : fields) {
    declare(field.name);
    for (const Coordinate x : field.options.depends_on) {
      require(within(x.axis, dimension), "'{}' depends on an undeclared coordinate", field.name);
    }
    require(field.options.network >= 0, "'{}' has a negative network number", field.name);
  }
  for (const auto& [name, start, bounds] : unknowns) {
    declare(name);
    require(start > bounds.lower && start < bounds.upper,
            "the start of '{}', {}, must lie strictly between {} and {}", name, start, bounds.lower,
            bounds.upper);
  }
}

Formula Problem::all_fields() const {
  return problem::all_fields(fields.size());
}

void Problem::validate(const std::string& name, const Formula& formula) const {
  validate_declarations();
  validate_formula(*this, name, formula);
}

void Problem::validate(const std::string& name, const Formula& formula,
                       const Points& points) const {
  validate(name, formula);
  validate_cloud(domain, name, points);
}

void Problem::validate() const {
  validate_declarations();
  require(!terms.empty(), "the problem has no equation, condition or observation");
  for (const Term& term : terms) validate_term(*this, term);
  for (const auto& [name, formula] : derived) {
    validate_of_unknowns(*this, fmt::format("the derived quantity '{}'", name), formula);
  }
  for (const auto& [unknown, mean, deviation] : unknown_priors) {
    require(within(unknown.index, unknowns.size()) && std::isfinite(mean) && deviation > 0,
            "a prior on an unknown needs a finite mean and a positive standard deviation");
  }
  for (const Event& event : events) validate_event(*this, event);
  for (const auto& [coordinate, place] : breaks) {
    require(within(coordinate.axis, domain.ranges.size()), "a break has an undeclared coordinate");
    validate_of_unknowns(*this, "the place of a break", place);
  }
}

}  // namespace jetpinn
