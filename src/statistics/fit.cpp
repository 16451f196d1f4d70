#include "statistics/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "problem/terms.hpp"

namespace jetpinn::statistics {
namespace {

namespace column = forward::column;

/// In the order of the first coordinate, so that neighbours can be compared.
void append_readings(const Term& term, const forward::Result& solution, std::vector<Series>& all) {
  if (!term.region.cloud) return;
  const Points& points = *term.region.cloud;
  const Index outputs = term.formula.outputs();
  const Matrix response = solution.fields->respond(term.formula, points);
  std::vector<Index> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](Index a, Index b) { return points[a][0] < points[b][0]; };
  if (points.dimension == 1 && !std::is_sorted(order.begin(), order.end(), is_before))
    std::stable_sort(order.begin(), order.end(), is_before);
  Index k = 0;
  for (Series& series : series_of(term)) {
    std::vector<Index> rows;
    for (const Index point : order) {
      if (!std::isnan(term.values[point * outputs + k])) rows.push_back(point * outputs + k);
    }
    series.rows = response(rows, Eigen::all);
    series.rows.col(column::value) +=
        series.rows.col(column::correction) -
        Eigen::Map<const Vector>(term.values.data(), response.rows())(rows);
    series.solver_error = solution.uncorrected_error * series.size;
    all.push_back(std::move(series));
    ++k;
  }
}

}  // namespace

std::vector<Series> series_of(const Term& observation) {
  std::vector<Series> all;
  const bool stated = !observation.noise.empty();
  for (const double size : problem::reading_sizes(observation)) {
    all.push_back({observation.name,
                   {},
                   size,
                   stated ? Series::Noise::stated : Series::Noise::estimated,
                   stated ? observation.noise[all.size() % observation.noise.size()] : size,
                   observation.weight});
  }
  return all;
}

Vector field_effects(const Problem& problem, const forward::Approximation& fields) {
  // An unknown that hardly moves the fields is measured against its own relative change, and a
  // mode that the probe misses against its own unit.
  constexpr double least_effect = 1e-2;
  if (fields.directions() == 0) return {};
  Vector effects = forward::Probe(problem, fields)
                       .respond(fields)
                       .rightCols(fields.directions())
                       .colwise()
                       .norm();
  const problem::Unknowns unknowns = fields.unknowns();
  for (Index k = 0; k < effects.size(); ++k) {
    const bool is_free = k < unknowns.size() && unknowns.maps[k].is_free();
    const double units = is_free ? std::max(std::abs(unknowns.parameters[k]), 1.0) : 1;
    effects[k] = std::fmax(effects[k], least_effect / units);
  }
  return effects;
}

Fit linearized_fit(const Problem& problem, forward::Result solution) {
  std::vector<Series> all;
  for (const Term& term : problem.terms) {
    if (term.role == Term::Role::observation) append_readings(term, solution, all);
  }
  if (solution.constraints.rows() > 0) {
    all.push_back({"", solution.constraints, 1 / std::sqrt(solution.constraints.rows()),
                   Series::Noise::model, std::max(solution.error, least_noise)});
  }
  Fit fit{std::move(solution), {}};
  fit.failure = fit.solution.failure;
  const auto is_finite = [](const Series& series) {
    return std::isfinite(series.rows.squaredNorm());
  };
  if (fit.converged() && !std::all_of(all.begin(), all.end(), is_finite))
    fit.failure = "What is observed is not a finite number at every reading.";
  if (!fit.converged()) {
    fit.solution.stop = forward::Stop::failed;
    fit.regression = regress({}, Vector::Ones(fit.fields().directions()), 0);
    fit.regression.deviance = fit.regression.unexplained = HUGE_VAL;
    return fit;
  }
  fit.regression =
      regress(std::move(all), field_effects(problem, fit.fields()), fit.solution.error);
  return fit;
}

Vector Fit::change_to(const std::vector<double>& values) const {
  const problem::Unknowns own = fields().unknowns();
  const std::vector<double> slopes = own.slopes();
  const std::vector<double> own_values = own.values();
  Vector change = Vector::Zero(regression.field_effects.size());
  for (int k = 0; k < own.size(); ++k) {
    if (regression.determines(k)) change[k] = (values[k] - own_values[k]) / slopes[k];
  }
  return change;
}

Vector Fit::distances_to(const std::vector<double>& values) const {
  const Vector change = change_to(values);
  return (change.array() == 0)
      .select(0, change.cwiseAbs().cwiseQuotient(regression.covariance.diagonal().cwiseSqrt()))
      .head(static_cast<Index>(values.size()));
}

void Fit::find_loose_fields(const Problem& problem, const Matrix& moves) {
  // Each change moves the fields by about 1 in all.
  constexpr double noticeable = 0.03;
  const auto count = static_cast<Index>(problem.fields.size());
  for (Index f = 0; f < count; ++f) {
    if (moves(Eigen::seq(f, Eigen::last, count), Eigen::all).norm() > noticeable)
      loose_fields.push_back(problem.fields[f].name);
  }
}

std::string too_inaccurate(double error, double tolerance) {
  return fmt::format("The fields' estimated relative error is {:.2g}, above the tolerance of {:g}.",
                     error, tolerance);
}

}  // namespace jetpinn::statistics
