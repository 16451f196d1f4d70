#include "statistics/fit.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "problem/terms.hpp"

namespace jetpinn::statistics {
namespace {

namespace column = forward::column;

Room room_of(const forward::Approximation& fields, std::optional<int> held) {
  const problem::Unknowns unknowns = fields.unknowns();
  Room room{Vector::Constant(fields.directions(), HUGE_VAL), {}};
  room.above = room.below;
  for (int k = 0; k < unknowns.size(); ++k) {
    const problem::UnknownMap& map = unknowns.maps[k];
    const double value = map.value(unknowns.parameters[k]);
    const double slope = map.slope(unknowns.parameters[k]);
    (slope > 0 ? room.below : room.above)[k] =
        k == held ? 0 : (value - map.bounds.lower) / std::abs(slope);
    (slope > 0 ? room.above : room.below)[k] =
        k == held ? 0 : (map.bounds.upper - value) / std::abs(slope);
  }
  return room;
}

Series series_of_rest(const Matrix& rest, const forward::Approximation& fields) {
  const problem::Unknowns unknowns = fields.unknowns();
  Matrix rows = Matrix::Zero(rest.rows(), column::first_sensitivity + fields.directions());
  rows.col(column::value) = rest.col(0);
  for (int k = 0; k < unknowns.size(); ++k) {
    const problem::UnknownMap& map = unknowns.maps[k];
    rows.col(column::value) += map.value(unknowns.parameters[k]) * rest.col(1 + k);
    rows.col(column::first_sensitivity + k) = map.slope(unknowns.parameters[k]) * rest.col(1 + k);
  }
  return {"", rows, 1, Series::Noise::prior};
}

/// How far a unit of one direction moves the rows, relative to their size.
double signal_of(const std::vector<Series>& all, Index direction) {
  double squares = 0;
  for (const Series& series : all) {
    squares += series.rows.col(column::first_sensitivity + direction).squaredNorm() /
               (std::max<Index>(series.rows.rows(), 1) * series.size * series.size);
  }
  return std::sqrt(squares);
}

}  // namespace

std::vector<Series> prior_series(const Problem& problem, const problem::Unknowns& unknowns,
                                 Index directions) {
  std::vector<Series> all;
  for (const auto& [unknown, mean, deviation] : problem.unknown_priors) {
    const int k = unknown.index;
    Matrix row = Matrix::Zero(1, column::first_sensitivity + directions);
    row(column::value) = (unknowns.maps[k].value(unknowns.parameters[k]) - mean) / deviation;
    row(column::first_sensitivity + k) = unknowns.maps[k].slope(unknowns.parameters[k]) / deviation;
    all.push_back({"", row, 1, Series::Noise::prior});
  }
  return all;
}

Vector field_effects(const Problem& problem, const forward::Approximation& fields,
                     const std::vector<Series>& series) {
  // An unknown that hardly moves the fields is measured against its own relative change, and a
  // mode that the probe misses against its own unit.
  constexpr double least_effect = 1e-2;
  constexpr double vanishing = 100;
  if (fields.directions() == 0) return {};
  Vector effects = fields.effects(problem);
  const problem::Unknowns unknowns = fields.unknowns();
  for (Index k = 0; k < effects.size(); ++k) {
    double unit = 1;
    if (k < unknowns.size()) {
      // Near a bound, its relative change is next to none. There its start gives the unit.
      const problem::UnknownMap& map = unknowns.maps[k];
      unit = map.is_free() ? std::abs(unknowns.parameters[k])
                           : map.slope(map.parameter(problem.unknowns[k].start)) /
                                 map.slope(unknowns.parameters[k]);
    }
    // A field that vanishes with an unknown is moved by all of its size, however small the change.
    // That is no sign that the rows would miss a change like the unknown's start.
    const double shrinkage = k < unknowns.size() && unknowns.maps[k].is_free() ? 1 / unit : unit;
    if (shrinkage > vanishing && !series.empty()) {
      effects[k] = std::min(effects[k], std::max(effects[k] * vanishing / shrinkage,
                                                 vanishing * signal_of(series, k)));
    }
    effects[k] = std::fmax(effects[k], least_effect / std::clamp(unit, 1.0, 1e100));
  }
  return effects;
}

Fit linearized_fit(const Problem& problem, forward::Result solution, const Frame* frame) {
  Fit fit{std::move(solution), {}};
  const forward::Approximation& fields = fit.fields();
  fit.failure = fit.solution.failure;
  std::vector<Series> all;
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::observation || !term.region.cloud || !fit.converged()) continue;
    for (Series& series : series_of(term, fields.respond(term.formula, *term.region.cloud),
                                    fit.solution.uncorrected_error)) {
      if (!std::isfinite(series.rows.squaredNorm()))
        fit.failure = fmt::format("'{}' is not a finite number at every reading.", term.name);
      all.push_back(std::move(series));
    }
  }
  if (!fit.converged()) {
    fit.solution.stop = forward::Stop::failed;
    fit.regression = regress({}, Vector::Ones(fields.directions()), 0);
    fit.regression.deviance = fit.regression.unexplained = HUGE_VAL;
    return fit;
  }
  for (Series& prior : prior_series(problem, fields.unknowns(), fields.directions()))
    all.push_back(std::move(prior));
  if (frame != nullptr && frame->rest.rows() > 0)
    all.push_back(series_of_rest(frame->rest, fields));
  if (const Matrix& rows = fit.solution.constraints; rows.rows() > 0) {
    all.push_back({"", rows, 1 / std::sqrt(rows.rows()), Series::Noise::model,
                   std::max(fit.solution.error, least_noise)});
  }
  Vector effects = field_effects(problem, fields, all);
  fit.regression = regress(std::move(all), std::move(effects), fit.solution.error,
                           room_of(fields, frame != nullptr ? frame->held : std::nullopt),
                           frame != nullptr ? &frame->levels : nullptr);
  return fit;
}

Vector Fit::parameter_step(Vector step, Path path) const {
  const problem::Unknowns own = fields().unknowns();
  for (int k = 0; k < own.size(); ++k) {
    if (regression.steps.is_linear(k, path) && !own.maps[k].is_free() && step[k] != 0)
      step[k] = own.maps[k].after_linear_step(own.parameters[k], step[k]) - own.parameters[k];
  }
  return step;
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
