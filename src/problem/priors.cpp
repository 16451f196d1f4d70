#include "jetpinn/priors.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "jetpinn/error.hpp"

namespace jetpinn::priors {
namespace {

/// a − sign · b
Formula difference(const Formula& a, const Formula& b, double sign = 1) {
  return {{a, b}, 1, [sign](int count, const double* in, double* out, double* partials) {
            for (int p = 0; p < count; ++p, in += 2) {
              *out++ = in[0] - sign * in[1];
              *partials++ = 1;
              *partials++ = -sign;
            }
          }};
}

Formula single(const Formula& formula) {
  if (formula.outputs() != 1) throw InputError("a prior takes a formula with one output");
  return formula;
}

std::string name_of(const Problem& problem, const Field& field) {
  return problem.fields.at(field.index).name;
}

Term& add(Problem& problem, std::string name, Term::Role role, Formula formula, Region region) {
  return problem.terms.emplace_back(
      Term{std::move(name), role, std::move(formula), std::move(region)});
}

Term& monotone(Problem& problem, const Field& field, Coordinate along, Region region, bool rising) {
  Term& term =
      bounded(problem, (rising ? 1.0 : -1.0) * field.d(along), positive, std::move(region));
  term.name = name_of(problem, field) + (rising ? " increases" : " decreases");
  return term;
}

double volume(const Domain& domain) {
  constexpr int count = 200'000;
  const Points points = sample({domain.ranges, {}}, {}, count, Layout::low_discrepancy);
  double result = 0;
  for (std::ptrdiff_t i = 0; i < points.size(); ++i) result += domain.contains(points[i]) ? 1 : 0;
  result /= static_cast<double>(points.size());
  for (const Range& range : domain.ranges) result *= range.length();
  return result;
}

}  // namespace

Unknown constant(Problem& problem, const std::string& name, const Formula& formula, Region region) {
  const Unknown level = problem.unknown(name, 0);
  problem.condition(name + " is constant", std::move(region), difference(single(formula), level));
  return level;
}

Term& smooth(Problem& problem, const Field& field, const std::vector<Coordinate>& along,
             Region region) {
  std::vector<Formula> curvatures;
  std::vector<std::string> names;
  for (auto a = along.begin(); a != along.end(); ++a) {
    names.push_back(problem.domain.ranges.at(a->axis).name);
    for (auto b = a; b != along.end(); ++b) curvatures.emplace_back(field.d(*a).d(*b));
  }
  return add(problem,
             fmt::format("{} is smooth along {}", name_of(problem, field), fmt::join(names, ", ")),
             Term::Role::smoothness, Formula(curvatures), std::move(region));
}

Term& bounded(Problem& problem, const Formula& formula, Bounds bounds, Region region) {
  if (!(bounds.lower < bounds.upper))
    throw InputError("a prior's lower bound must be below its upper");
  Term& term =
      add(problem, fmt::format("a value lies between {} and {}", bounds.lower, bounds.upper),
          Term::Role::bound, single(formula), std::move(region));
  term.bounds = bounds;
  return term;
}

Term& increasing(Problem& problem, const Field& field, Coordinate along, Region region) {
  return monotone(problem, field, along, std::move(region), true);
}

Term& decreasing(Problem& problem, const Field& field, Coordinate along, Region region) {
  return monotone(problem, field, along, std::move(region), false);
}

Term& symmetric(Problem& problem, const Field& field, Mirror mirror, double sign) {
  return problem.condition(name_of(problem, field) + " is symmetric", {},
                           difference(field, Field{field.index, field.derivative, mirror}, sign));
}

Term& integral(Problem& problem, const Formula& formula, double value) {
  Term& term =
      add(problem, fmt::format("an integral is {}", value), Term::Role::mean, single(formula), {});
  term.values = {value / volume(problem.domain)};
  return term;
}

}  // namespace jetpinn::priors
