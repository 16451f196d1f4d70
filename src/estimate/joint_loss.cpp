#include "estimate/joint_loss.hpp"

#include <algorithm>
#include <cmath>

#include "statistics/regression.hpp"
#include "training/network_fields.hpp"

namespace jetpinn::estimate {
namespace {

using statistics::Series;

bool is_plain(const Term& term) {
  const NoiseDetails& details = term.details;
  return term.noise.empty() && details.model == NoiseModel::normal && details.deviations.empty() &&
         details.censoring.empty();
}

/// Its one sensitivity is that to the fitted value itself.
std::vector<Series> series_at(const Term& observation, const Vector& means) {
  Matrix response(means.size(), forward::column::first_sensitivity + 1);
  response << means, Vector::Zero(means.size()), Vector::Ones(means.size());
  return statistics::series_of(observation, response, 0);
}

/// With the residual z in units of the noise, and dz/dμ = d, the row √w·d·(μ − target) has the
/// likelihood's slope and curvature for target = μ − score/(w·d).
void weigh_rows(const Series& series, double level, const Vector& means, loss::LossTerm& term) {
  constexpr double least_weight = 1e-6;
  for (Index row = 0; row < series.rows.rows(); ++row) {
    const Index reading = series.readings[row];
    const statistics::RowLoss loss =
        statistics::loss_of(series, row, series.rows(row, forward::column::value) / level);
    const double slope = series.rows(row, forward::column::first_sensitivity) / level;
    const double weight = std::max(loss.weight, least_weight);
    term.targets[reading] = means[reading] - loss.score / (weight * slope);
    term.point_scales[reading] = std::sqrt(weight * series.emphasis) * slope;
  }
}

}  // namespace

double usable_mean(const Term& observation, Index reading, double fitted) {
  constexpr double least_share = 0.05;
  constexpr double least_count = 0.1;
  const double value = observation.values[reading];
  const NoiseModel model = observation.details.model;
  if (model == NoiseModel::poisson) return std::fmax(fitted, least_count);
  const bool is_relative = model == NoiseModel::lognormal || model == NoiseModel::proportional;
  return is_relative && fitted / value < least_share ? least_share * value : fitted;
}

JointLoss::JointLoss(const Problem& problem, const loss::Model& model, training::Sampling sampling,
                     training::Weights weights) {
  // A column that the network happens to meet exactly must not outweigh the physics without end.
  constexpr double least_level = 1e-4;
  sampling.most_readings = 0;
  terms = scaled_terms(problem, model, sampling, weights);
  for (const loss::LossTerm& term : terms) series_scales.push_back(term.scales);
  if (problem.unknown_priors.empty() && std::ranges::all_of(problem.terms, is_plain)) return;

  const training::NetworkFields fields(problem.domain, model);
  // All rows go from units of the noise to those of the loss by one factor. It keeps the geometric
  // mean of their scales, and so the balance with the physics.
  double logarithms = 0;
  double count = 0;
  for (std::size_t t = 0; t < problem.terms.size(); ++t) {
    const Term& observation = problem.terms[t];
    if (observation.role != Term::Role::observation) continue;
    loss::LossTerm& term = terms[t];
    Vector means = fields.values(term.formula, term.points);
    for (Index i = 0; i < means.size(); ++i) means[i] = usable_mean(observation, i, means[i]);
    const std::vector<Series> all = series_at(observation, means);
    const std::vector<double> levels =
        statistics::regress(all, Vector::Ones(1), 0, {Vector::Zero(1), Vector::Zero(1)})
            .noise.front()
            .levels;
    term.point_scales.assign(term.targets.size(), 1);
    for (const Series& series : all) {
      const bool is_stated = series.kind == Series::Noise::stated;
      const double level =
          std::max(levels[series.output], is_stated ? 0 : least_level * series.size);
      weigh_rows(series, level, means, term);
      series_scales[t][series.output] = std::sqrt(series.emphasis) / level;
      const Vector slopes = series.rows.col(forward::column::first_sensitivity);
      logarithms +=
          (term.scales[series.output] / (series_scales[t][series.output] * slopes.array()))
              .log()
              .sum();
      count += static_cast<double>(slopes.size());
    }
  }
  const double factor = std::exp(logarithms / count);
  for (std::size_t t = 0; t < problem.terms.size(); ++t) {
    if (problem.terms[t].role != Term::Role::observation) continue;
    std::ranges::fill(terms[t].scales, factor);
    for (double& scale : series_scales[t]) scale *= factor;
  }
  const Points anywhere = sample(problem.domain, {}, 1, Layout::low_discrepancy);
  for (const auto& [unknown, mean, deviation] : problem.unknown_priors) {
    terms.push_back({"the prior on " + problem.unknowns[unknown.index].name,
                     unknown,
                     anywhere,
                     {mean},
                     {factor / deviation}});
    series_scales.push_back({factor});
  }
}

}  // namespace jetpinn::estimate
