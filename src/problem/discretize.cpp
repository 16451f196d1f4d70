#include "problem/discretize.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "problem/inspection.hpp"

namespace jetpinn::problem {
namespace {

constexpr int max_points = 50'000'000;

int point_count(const Domain& domain, const Term& term, int interior) {
  if (term.points > 0) return term.points;
  double count = 0;
  for (const Region::Patch& patch : term.region.patches) {
    const auto fixed = std::count_if(patch.fixed.begin(), patch.fixed.end(),
                                     [](const auto& value) { return value.has_value(); }) +
                       (patch.surface ? 1 : 0);
    const double share = 1 - static_cast<double>(fixed) / domain.dimension();
    count += fixed == 0 ? interior : 2.5 * std::pow(interior, share);
  }
  return static_cast<int>(count);
}

void thin(LossTerm& term, std::ptrdiff_t keep) {
  const std::ptrdiff_t outputs = term.formula.outputs();
  Points points(term.points.dimension, {});
  std::vector<double> targets;
  // Golden-ratio steps, which no regular order of the readings can fall in with.
  double position = 0;
  for (std::ptrdiff_t i = 0; i < keep; ++i) {
    position = std::fmod(position + 0.6180339887498949, 1.0);
    const auto index =
        static_cast<std::ptrdiff_t>(position * static_cast<double>(term.points.size()));
    points.append(term.points, index);
    for (int k = 0; k < outputs; ++k) targets.push_back(term.target(index, k));
  }
  term.points = std::move(points);
  term.targets = std::move(targets);
}

/// Divides each equation whose highest derivative is that of a logarithmic field by the field. The
/// equation then holds as firmly where the field is tiny, and shrinking the field is no way out.
Formula relative_to_logarithmic_fields(const Formula& formula, const Inspection& inspection,
                                       const Model& model) {
  std::vector<Formula> parts{formula};
  std::vector<int> divisors(formula.outputs(), -1);
  int width = formula.outputs();
  for (int k = 0; k < formula.outputs(); ++k) {
    const int i = inspection.leading(k);
    if (i < 0 || !model.is_logarithmic(inspection.argument(i).index)) continue;
    parts.emplace_back(Field{inspection.argument(i).index});
    divisors[k] = width++;
  }
  if (parts.size() == 1) return formula;
  const auto divide = [=](int count, const double* in, double* out, double* partials) {
    for (int p = 0; p < count; ++p, in += width) {
      for (std::size_t k = 0; k < divisors.size(); ++k, ++out, partials += width) {
        const double inverse = divisors[k] < 0 ? 1 : 1 / in[divisors[k]];
        *out = in[k] * inverse;
        std::fill_n(partials, width, 0.0);
        partials[k] = inverse;
        if (divisors[k] >= 0) partials[divisors[k]] = -*out * inverse;
      }
    }
  };
  return {Formula(parts), formula.outputs(), divide};
}

/// How much output k changes when the networks' outputs change by 1.
double responsiveness(const Inspection& term, int k, bool is_condition, const Model& model) {
  std::vector<double> sizes;
  for (int p = 0; p < term.points(); ++p) {
    double sum = 0;
    for (int i = 0; i < term.inputs(); ++i) {
      if (!term.is_field(i)) continue;
      double size = term.size(p, i);
      if (is_condition && term.order(i) == 0 && model.is_logarithmic(term.argument(i).index)) {
        // At the value that the condition asks for, which may be decades from the present one.
        const double ratio = 1 - term.residual(p, k) / (term.partial(p, k, i) * term.value(p, i));
        if (std::isfinite(ratio) && ratio > 0) size *= ratio;
      }
      sum += std::pow(term.partial(p, k, i) * size, 2);
    }
    sizes.push_back(std::sqrt(sum));
  }
  const double size = typical(sizes);
  return size > 0 ? size : 1;
}

void normalize(LossTerm& placed, const Term& term, const Model& model, const Domain& domain) {
  const bool is_equation = term.role == Term::Role::equation;
  bool any_logarithmic = false;
  for (int f = 0; f < static_cast<int>(model.fields.size()); ++f) {
    any_logarithmic |= model.is_logarithmic(f);
  }
  if (is_equation && any_logarithmic) {
    placed.formula =
        relative_to_logarithmic_fields(term.formula, Inspection(model, domain, placed), model);
  }
  const Inspection inspection(model, domain, placed);
  for (int k = 0; k < inspection.outputs(); ++k) {
    placed.scales[k] /= responsiveness(inspection, k, !is_equation, model);
  }
}

}  // namespace

Sampling choose_sampling(const Problem& problem, const Model& model, const Options& options,
                         int level) {
  if (options.points < 0 || options.points > max_points) {
    throw InputError(fmt::format("an equation takes at most {} points", max_points));
  }
  int points = options.points;
  if (points == 0 && problem.domain.dimension() == 1) points = 40 * (1 + level);
  if (points == 0)
    points = 2 * static_cast<int>(std::min<std::ptrdiff_t>(model.weight_count(), 5000));
  return {points, options.layout, options.seed};
}

LossTerm place(const Domain& domain, const Term& term, const Sampling& sampling) {
  const bool summed = term.role == Term::Role::integral;
  LossTerm placed{term.name, term.formula,
                  sample(domain, term.region, point_count(domain, term, sampling.points),
                         sampling.layout, sampling.seed),
                  term.values};
  if (placed.points.size() == 0) {
    throw InputError(fmt::format("'{}' selects no point of the domain", term.name));
  }
  if (term.role == Term::Role::observation && sampling.most_readings > 0 &&
      placed.points.size() > sampling.most_readings) {
    thin(placed, sampling.most_readings);
  }
  const auto count = static_cast<double>(placed.points.size());
  placed.summed = summed;
  placed.scales.assign(term.formula.outputs(),
                       std::sqrt(term.weight) / (summed ? count : std::sqrt(count)));
  return placed;
}

std::vector<double> reading_sizes(const Term& observation) {
  const std::size_t outputs = observation.formula.outputs();
  std::vector<double> sizes;
  for (std::size_t k = 0; k < outputs; ++k) {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (std::size_t i = k; i < observation.values.size(); i += outputs) {
      lowest = std::fmin(lowest, observation.values[i]);
      highest = std::fmax(highest, observation.values[i]);
    }
    const double size = highest > lowest ? (highest - lowest) / 2 : std::abs(highest);
    sizes.push_back(std::isfinite(size) && size > 0 ? size : 1);
  }
  return sizes;
}

std::vector<LossTerm> scaled_terms(const Problem& problem, const Model& model,
                                   const Sampling& sampling, double physics_weight) {
  std::vector<LossTerm> terms;
  for (const Term& term : problem.terms) {
    LossTerm& placed = terms.emplace_back(place(problem.domain, term, sampling));
    if (term.role == Term::Role::observation) {
      const std::vector<double> sizes = reading_sizes(term);
      for (std::size_t k = 0; k < sizes.size(); ++k) placed.scales[k] /= sizes[k];
    } else {
      normalize(placed, term, model, problem.domain);
      for (double& scale : placed.scales) scale *= physics_weight;
    }
  }
  return terms;
}

}  // namespace jetpinn::problem
