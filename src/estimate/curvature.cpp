#include "estimate/curvature.hpp"

namespace jetpinn::estimate {
namespace {

Vector as_vector(const std::vector<double>& numbers) {
  return Eigen::Map<const Vector>(numbers.data(), static_cast<Index>(numbers.size()));
}

}  // namespace

/// Over a step s the gradient changes by (A + S)·s, which gives z = S·s for a BFGS update of S.
void ResidualCurvature::learn(const statistics::Fit& from, const statistics::Fit& to) {
  // Only near the optimum and over a short step is the secant a curvature.
  constexpr double nearby_std_errors = 10;
  constexpr double short_step = 0.5;
  constexpr double telling_share = 0.3;
  if (!to.converged() || from.fields().free_modes() + to.fields().free_modes() > 0) return;
  const Vector slopes = as_vector(from.fields().unknowns().slopes());
  const Vector step = as_vector(to.unknowns()) - as_vector(from.unknowns());
  if (!(from.regression.step_length < nearby_std_errors) ||
      !(from.regression.steps.length_of(step.cwiseQuotient(slopes)) < short_step)) {
    matrix_.resize(0, 0);
    return;
  }
  Vector explained = Vector::Zero(step.size());
  Vector change = explained;
  for (const statistics::Fit* fit : {&from, &to}) {
    const Vector own = as_vector(fit->fields().unknowns().slopes());
    explained += (fit->regression.information * step.cwiseQuotient(own)).cwiseQuotient(own) / 2;
    change += (fit == &to ? 1 : -1) * fit->regression.gradient.cwiseQuotient(own);
  }
  if (matrix_.size() > 0) {
    const Vector believed = matrix_ * step;
    if (step.dot(believed) > 0) matrix_ -= believed * believed.transpose() / step.dot(believed);
  }
  const Vector rest = change - explained;
  if (!(step.dot(rest) > telling_share * step.dot(explained))) return;
  if (matrix_.size() == 0) matrix_.setZero(step.size(), step.size());
  matrix_ += rest * rest.transpose() / step.dot(rest);
  if (!matrix_.allFinite()) matrix_.resize(0, 0);
}

statistics::BoundedStep ResidualCurvature::steps_of(const statistics::Fit& fit) const {
  if (matrix_.size() == 0 || fit.fields().free_modes() > 0) return fit.regression.steps;
  const Vector slopes = as_vector(fit.fields().unknowns().slopes());
  return fit.regression.steps.stiffened(slopes.asDiagonal() * matrix_ * slopes.asDiagonal());
}

}  // namespace jetpinn::estimate
