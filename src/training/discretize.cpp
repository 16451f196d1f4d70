#include "training/discretize.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "loss/loss.hpp"
#include "problem/terms.hpp"
#include "training/residual_scales.hpp"
#include "training/singularities.hpp"

namespace jetpinn::training {
namespace {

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

void thin(loss::LossTerm& term, std::ptrdiff_t keep, std::uint64_t seed) {
  const std::ptrdiff_t outputs = term.formula.outputs();
  Points points(term.points.dimension, {});
  std::vector<double> targets;
  // One at random from each stretch, so that no regular order of the readings leaves a pattern.
  std::mt19937_64 random(seed);
  for (std::ptrdiff_t i = 0; i < keep; ++i) {
    const std::ptrdiff_t index = std::uniform_int_distribution<std::ptrdiff_t>(
        i * term.points.size() / keep, (i + 1) * term.points.size() / keep - 1)(random);
    points.append(term.points, index);
    for (int k = 0; k < outputs; ++k) targets.push_back(term.target(index, k));
  }
  term.points = std::move(points);
  term.targets = std::move(targets);
}

/// How far the formula lies outside the bounds.
Formula excess(const Formula& formula, Bounds bounds) {
  return {formula, 1, [bounds](int count, const double* in, double* out, double* partials) {
            for (int p = 0; p < count; ++p) {
              out[p] = in[p] - std::clamp(in[p], bounds.lower, bounds.upper);
              partials[p] = out[p] != 0 ? 1 : 0;
            }
          }};
}

/// Fejér's weights, which make a mean over Chebyshev's points exact for polynomials.
void weigh_as_quadrature(const Domain& domain, loss::LossTerm& term) {
  const Range& range = domain.ranges[0];
  const std::ptrdiff_t count = term.points.size();
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const double angle = std::acos(1 - 2 * (term.points[i][0] - range.lower) / range.length());
    double weight = 1;
    for (int j = 1; j <= count / 2; ++j) weight -= 2 * std::cos(2 * j * angle) / (4.0 * j * j - 1);
    term.point_scales.push_back(weight);
  }
}

/// Keeps `count` of the term's points, each with a chance that grows with its residual.
void follow_residual(const loss::Model& model, const Domain& domain, std::ptrdiff_t count,
                     loss::LossTerm& term) {
  loss::Loss loss(model, domain, {term});
  std::vector<double> rows(loss.rows());
  loss.residuals(model.parameters.data(), rows.data());
  const std::ptrdiff_t outputs = term.formula.outputs();
  std::vector<double> chances;
  for (auto row = rows.begin(); row != rows.end(); row += outputs) {
    chances.push_back(std::sqrt(std::inner_product(row, row + outputs, row, 0.0)));
  }
  const auto candidates = static_cast<double>(chances.size());
  const double mean = std::accumulate(chances.begin(), chances.end(), 0.0) / candidates;
  const double kept_share = static_cast<double>(count) / candidates;
  constexpr double even = 0.7;
  Points points(term.points.dimension, {});
  std::vector<double> point_scales;
  double credit = 0.5;
  for (std::ptrdiff_t i = 0; i < term.points.size(); ++i) {
    const double relative = std::isfinite(mean) && mean > 0 ? chances[i] / mean : 1;
    credit += std::min(1.0, kept_share * (even + (1 - even) * relative));
    if (credit < 1) continue;
    credit -= 1;
    points.append(term.points, i);
    point_scales.push_back(term.point_scales[i] / std::sqrt(kept_share));
  }
  term.points = std::move(points);
  term.point_scales = std::move(point_scales);
}

loss::LossTerm place_physics(const Problem& problem, const Term& term, const loss::Model& model,
                             const Sampling& sampling, std::optional<double> guard) {
  const Domain& domain = problem.domain;
  const bool crowded = term.role == Term::Role::equation && !term.region.cloud &&
                       term.points == 0 && sampling.layout == Layout::graded;
  const bool adaptable = crowded && !domain.is_line();
  Sampling candidates = sampling;
  // So many points cover the residual's peaks anyway, and eight times more would fill the memory.
  constexpr int most_candidates = 1'000'000;
  if (adaptable && sampling.follow_residual)
    candidates.points = std::max(sampling.points, std::min(8 * sampling.points, most_candidates));
  loss::LossTerm placed = place(domain, term, candidates);
  const std::ptrdiff_t count =
      placed.points.size() * sampling.points / std::max(candidates.points, 1);
  if (crowded && problem::holds_throughout(term) && !model.landmarks.empty()) {
    if (domain.is_line())
      placed.points = sample(domain, {}, 3 * sampling.points, Layout::low_discrepancy);
    geometry::crowd_towards(domain, model.landmarks, sampling.seed, placed.points);
  }
  for (std::ptrdiff_t i = 0; term.role == Term::Role::equation && i < placed.points.size(); ++i) {
    placed.point_scales.push_back(fading(model.landmarks, placed.points[i]));
  }
  normalize(problem, term, model, guard, placed);
  if (candidates.points > sampling.points) follow_residual(model, domain, count, placed);
  return placed;
}

}  // namespace

Sampling choose_sampling(const Problem& problem, const loss::Model& model, const Options& options) {
  const auto weights = static_cast<double>(std::min<std::ptrdiff_t>(model.weight_count(), 5000));
  const auto fields = static_cast<double>(problem.fields.size());
  const int dimension = problem.domain.dimension();
  // Too few rows for each weight let a network cheat between the points.
  const double enough = dimension == 1 ? std::clamp(0.3 * weights / std::sqrt(fields), 40.0, 400.0)
                                       : (dimension == 2 ? 3.5 : 5) * weights / fields;
  return {options.points > 0 ? options.points : static_cast<int>(enough), options.layout,
          options.seed, dimension == 1 ? 1024 : 16384};
}

loss::LossTerm place(const Domain& domain, const Term& term, const Sampling& sampling) {
  const bool summed = term.role == Term::Role::mean;
  const bool on_line = domain.is_line() && domain.shape.kind == Shape::Kind::everything &&
                       problem::holds_throughout(term);
  const Layout layout = !summed   ? sampling.layout
                        : on_line ? Layout::graded
                                  : Layout::low_discrepancy;
  loss::LossTerm placed{
      term.name, term.role == Term::Role::bound ? excess(term.formula, term.bounds) : term.formula,
      sample(domain, term.region, point_count(domain, term, sampling.points), layout,
             sampling.seed),
      term.values};
  if (placed.points.size() == 0) {
    throw InputError(fmt::format("'{}' selects no point of the domain", term.name));
  }
  if (term.role == Term::Role::observation && sampling.most_readings > 0 &&
      placed.points.size() > sampling.most_readings) {
    thin(placed, sampling.most_readings, sampling.seed);
  }
  const auto count = static_cast<double>(placed.points.size());
  placed.summed = summed;
  if (summed && on_line) weigh_as_quadrature(domain, placed);
  placed.scales.assign(term.formula.outputs(),
                       std::sqrt(term.weight) / (summed ? count : std::sqrt(count)));
  return placed;
}

std::vector<loss::LossTerm> scaled_terms(const Problem& problem, const loss::Model& model,
                                         const Sampling& sampling, Weights weights) {
  std::vector<loss::LossTerm> terms;
  for (const Term& term : problem.terms) {
    if (term.role == Term::Role::observation) {
      loss::LossTerm& placed = terms.emplace_back(place(problem.domain, term, sampling));
      const std::vector<double> sizes = problem::reading_sizes(term);
      for (std::size_t k = 0; k < sizes.size(); ++k) placed.scales[k] /= sizes[k];
      continue;
    }
    double weight = term.role == Term::Role::smoothness ? weights.smoothness : weights.physics;
    // In space, stiffer conditions slow the descent and gain nothing.
    if (term.role == Term::Role::condition && !problem.domain.is_line()) weight *= 0.3;
    for (double& scale :
         terms.emplace_back(place_physics(problem, term, model, sampling, weights.guard)).scales) {
      scale *= weight;
    }
  }
  return terms;
}

}  // namespace jetpinn::training
