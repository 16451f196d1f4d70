#include "statistics/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

namespace jetpinn::statistics {
namespace {

/// A function of the unknowns, with its gradient in their natural units.
struct Quantity {
  std::string name;
  double value = 0;
  Vector gradient;
  Bounds bounds{};
};

Quantity derived_quantity(const DerivedQuantity& derived, const std::vector<double>& values) {
  const std::vector<Argument>& arguments = derived.formula.arguments();
  std::vector<double> inputs;
  inputs.reserve(arguments.size());
  for (const Argument& argument : arguments) inputs.push_back(values[argument.index]);
  std::vector<double> partials(inputs.size());
  Quantity quantity{derived.name, 0, Vector::Zero(static_cast<Index>(values.size()))};
  derived.formula.evaluate(1, inputs.data(), &quantity.value, partials.data());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    quantity.gradient[arguments[i].index] += partials[i];
  return quantity;
}

/// Rows that span what is fixed among the `loose` unknowns, in reduced echelon form and in the
/// unknowns' natural units.
Matrix fixed_combinations(const Regression& regression, const std::vector<Index>& loose,
                          const std::vector<double>& slopes) {
  const Matrix unseen = regression.null_space(loose, Eigen::all);
  const auto [squares, directions] = linalg::spectrum(unseen * unseen.transpose());
  Matrix rows = directions.rightCols((squares.array() < 1e-3).count()).transpose();
  Index pivot = 0;
  for (Index j = 0; j < rows.cols() && pivot < rows.rows(); ++j) {
    Index best = 0;
    if (rows.col(j).tail(rows.rows() - pivot).cwiseAbs().maxCoeff(&best) < 0.03) continue;
    rows.row(pivot).swap(rows.row(pivot + best));
    rows.row(pivot) /= rows(pivot, j);
    for (Index i = 0; i < rows.rows(); ++i) {
      if (i != pivot) rows.row(i) -= rows(i, j) * rows.row(pivot);
    }
    ++pivot;
  }
  rows = (rows.array().abs() < 0.01).select(0.0, rows);
  Matrix natural = Matrix::Zero(pivot, static_cast<Index>(slopes.size()));
  for (Index j = 0; j < rows.cols(); ++j) {
    natural.col(loose[j]) =
        rows.col(j).head(pivot) * regression.field_effects[loose[j]] / slopes[loose[j]];
  }
  return natural;
}

/// As a product of simple powers, such as "mu / rho", if that is what the gradient says.
std::optional<Quantity> as_product(const Problem& problem, const Vector& gradient,
                                   const Vector& values) {
  Vector powers = gradient.cwiseProduct(values);
  Index last = powers.size() - 1;
  while (gradient[last] == 0) --last;
  // The first unknown goes below the line, where there is one.
  powers /= std::copysign((powers.array() == 0).select(HUGE_VAL, powers.cwiseAbs()).minCoeff(),
                          powers[last]);
  const Vector rounded = (2 * powers).array().round() / 2;
  if (!((powers - rounded).lpNorm<Eigen::Infinity>() < 0.01) || rounded.cwiseAbs().maxCoeff() > 4) {
    return std::nullopt;
  }
  Quantity product{"", 1, Vector::Zero(values.size())};
  std::string below;
  for (Index k = 0; k < values.size(); ++k) {
    if (rounded[k] == 0) continue;
    std::string& side = rounded[k] > 0 ? product.name : below;
    side += rounded[k] < 0 ? " / " : side.empty() ? "" : " * ";
    side += problem.unknowns[k].name;
    if (std::abs(rounded[k]) != 1) side += fmt::format("^{:g}", std::abs(rounded[k]));
    product.value *= std::pow(values[k], rounded[k]);
    product.gradient[k] = rounded[k] / values[k];
  }
  product.name += below;
  product.gradient *= product.value;
  return std::isfinite(product.value) ? std::optional(product) : std::nullopt;
}

Quantity as_sum(const Problem& problem, Vector gradient, const Vector& values) {
  // A sum is named with its smallest coefficient 1 and its first one positive.
  const double smallest = (gradient.array() == 0).select(HUGE_VAL, gradient.cwiseAbs()).minCoeff();
  gradient /= std::copysign(
      smallest, *std::find_if(gradient.begin(), gradient.end(), [](double g) { return g != 0; }));
  std::string name;
  for (Index k = 0; k < gradient.size(); ++k) {
    if (gradient[k] == 0) continue;
    const std::string factor = fmt::format("{:.5g} * ", std::abs(gradient[k]));
    if (!name.empty()) name += gradient[k] < 0 ? " - " : " + ";
    name += (factor == "1 * " ? "" : factor) + problem.unknowns[k].name;
  }
  return {name, gradient.dot(values), gradient};
}

class Estimator {
 public:
  explicit Estimator(const Fit& fit)
      : regression_(fit.regression), slopes_(fit.fields().unknowns().slopes()) {}

  /// With respect to the parameters, and the free modes.
  [[nodiscard]] Vector gradient(const Quantity& quantity) const {
    Vector result = Vector::Zero(regression_.field_effects.size());
    for (Index k = 0; k < quantity.gradient.size(); ++k)
      result[k] = quantity.gradient[k] * slopes_[k];
    return result;
  }

  [[nodiscard]] double covariance(const Quantity& a, const Quantity& b) const {
    return gradient(a).dot(regression_.covariance * gradient(b));
  }

  [[nodiscard]] Estimate estimate(const Quantity& quantity) const {
    Estimate result{quantity.name, quantity.value};
    const double error = std::sqrt(covariance(quantity, quantity));
    result.identifiable = regression_.noise_known && std::isfinite(error) &&
                          regression_.determines(gradient(quantity));
    if (!result.identifiable) return result;
    const double width = regression_.quantile(gradient(quantity)) * error;
    result.std_error = error;
    result.interval = {std::max(quantity.value - width, quantity.bounds.lower),
                       std::min(quantity.value + width, quantity.bounds.upper)};
    return result;
  }

 private:
  const Regression& regression_;
  std::vector<double> slopes_;
};

void allow_for_bound_and_profile(const Fit& fit, int unknown, const Bounds& bounds,
                                 Estimate& estimate) {
  if (!estimate.identifiable) return;
  estimate.at_bound = fit.regression.steps.is_at_bound(unknown);
  if (estimate.at_bound) {
    estimate.value =
        estimate.value - bounds.lower < bounds.upper - estimate.value ? bounds.lower : bounds.upper;
  }
  const auto profile = fit.profiles.find(unknown);
  if (profile == fit.profiles.end()) return;
  estimate.profile = profile->second.points;
  estimate.interval = profile->second.interval;
  if (std::isfinite(profile->second.interval[1] - profile->second.interval[0])) return;
  estimate.identifiable = false;
  estimate.std_error.reset();
  estimate.interval.reset();
}

}  // namespace

void report_estimates(const Problem& problem, const Fit& fit, const std::vector<double>& values,
                      Summary& summary) {
  const Estimator estimator(fit);
  const auto count = static_cast<Index>(values.size());
  std::vector<Quantity> quantities;
  std::vector<Index> loose;
  for (Index k = 0; k < count; ++k) {
    const UnknownDeclaration& unknown = problem.unknowns[k];
    quantities.push_back({unknown.name, values[k], Vector::Unit(count, k), unknown.bounds});
    summary.unknowns.push_back(estimator.estimate(quantities.back()));
    if (!summary.unknowns.back().identifiable) loose.push_back(k);
    allow_for_bound_and_profile(fit, static_cast<int>(k), unknown.bounds, summary.unknowns.back());
  }
  for (const DerivedQuantity& derived : problem.derived) {
    summary.derived.push_back(
        estimator.estimate(quantities.emplace_back(derived_quantity(derived, values))));
  }

  Matrix gradients(fit.regression.covariance.rows(), static_cast<Index>(quantities.size()));
  for (Index i = 0; i < gradients.cols(); ++i) {
    const Estimate& own = i < count ? summary.unknowns[i] : summary.derived[i - count];
    gradients.col(i) = estimator.gradient(quantities[i]) / own.std_error.value_or(NAN);
  }
  const Matrix correlations = gradients.transpose() * fit.regression.covariance * gradients;
  for (const auto& column : correlations.colwise()) {
    std::vector<double>& row = summary.correlations.emplace_back();
    for (const double value : column) row.push_back(std::clamp(value, -1.0, 1.0));
  }

  if (loose.size() < 2 || !fit.regression.noise_known) return;
  const Eigen::Map<const Vector> at(values.data(), count);
  const Matrix rows = fixed_combinations(fit.regression, loose, fit.fields().unknowns().slopes());
  for (const auto& row : rows.rowwise()) {
    const std::optional<Quantity> product = as_product(problem, row, at);
    summary.combinations.push_back(
        estimator.estimate(product ? *product : as_sum(problem, row, at)));
  }
}

}  // namespace jetpinn::statistics
