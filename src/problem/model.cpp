#include "problem/model.hpp"

#include <cmath>

namespace jetpinn::problem {

double UnknownMap::value(double parameter) const {
  const auto [lower, upper] = bounds;
  if (std::isinf(lower)) return std::isinf(upper) ? scale * parameter : upper - std::exp(parameter);
  if (std::isinf(upper)) return lower + std::exp(parameter);
  return lower + (upper - lower) / (1 + std::exp(-parameter));
}

double UnknownMap::slope(double parameter) const {
  const auto [lower, upper] = bounds;
  if (std::isinf(lower)) return std::isinf(upper) ? scale : -std::exp(parameter);
  if (std::isinf(upper)) return std::exp(parameter);
  return (upper - lower) / (2 + 2 * std::cosh(parameter));
}

double UnknownMap::parameter(double value) const {
  const auto [lower, upper] = bounds;
  if (std::isinf(lower)) return std::isinf(upper) ? value / scale : std::log(upper - value);
  if (std::isinf(upper)) return std::log(value - lower);
  return std::log((value - lower) / (upper - value));
}

std::vector<double> Model::unknown_values(const double* from) const {
  const double* parameter = (from != nullptr ? from : parameters.data()) + weight_count();
  std::vector<double> values;
  values.reserve(unknowns.size());
  for (const UnknownMap& unknown : unknowns) values.push_back(unknown.value(*parameter++));
  return values;
}

std::vector<double> Model::unknown_slopes() const {
  std::vector<double> slopes(unknowns.size());
  for (std::size_t k = 0; k < unknowns.size(); ++k) {
    slopes[k] = unknowns[k].slope(parameters[weight_count() + k]);
  }
  return slopes;
}

void Model::set_unknowns(const std::vector<double>& values) {
  for (std::size_t k = 0; k < unknowns.size(); ++k) {
    parameters[weight_count() + k] = unknowns[k].parameter(values[k]);
  }
}

}  // namespace jetpinn::problem
