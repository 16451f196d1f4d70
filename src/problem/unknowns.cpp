#include "problem/unknowns.hpp"

#include <algorithm>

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

double UnknownMap::after_linear_step(double from, double step) const {
  // Nearer than this share of a bound's own size, rounding would put it on the bound.
  constexpr double closest = 1e-12;
  constexpr double least = 1e-200;
  const auto inside = [&](double bound, double sign) {
    return std::isinf(bound) ? bound : bound + sign * std::max(closest * std::abs(bound), least);
  };
  return parameter(std::clamp(value(from) + slope(from) * step, inside(bounds.lower, 1),
                              inside(bounds.upper, -1)));
}

Unknowns Unknowns::at(const Problem& problem, const std::vector<double>& values) {
  Unknowns unknowns;
  for (std::size_t k = 0; k < values.size(); ++k) {
    unknowns.maps.push_back({problem.unknowns[k].bounds, values[k] != 0 ? std::abs(values[k]) : 1});
    unknowns.parameters.push_back(unknowns.maps[k].parameter(values[k]));
  }
  return unknowns;
}

std::vector<double> Unknowns::values() const {
  std::vector<double> result(maps.size());
  for (int k = 0; k < size(); ++k) result[k] = maps[k].value(parameters[k]);
  return result;
}

std::vector<double> Unknowns::slopes() const {
  std::vector<double> result(maps.size());
  for (int k = 0; k < size(); ++k) result[k] = maps[k].slope(parameters[k]);
  return result;
}

std::vector<double> starts(const Problem& problem) {
  std::vector<double> values;
  values.reserve(problem.unknowns.size());
  for (const UnknownDeclaration& unknown : problem.unknowns) values.push_back(unknown.start);
  return values;
}

std::vector<double> starts_from(const Problem& problem, const Unknowns& unknowns) {
  constexpr double all_but_zero = 1e-3;
  std::vector<double> values = unknowns.values();
  for (std::size_t k = 0; k < values.size(); ++k) {
    const UnknownMap& map = unknowns.maps[k];
    const bool usable = map.is_free()
                            ? std::abs(values[k]) > all_but_zero * map.scale
                            : values[k] > map.bounds.lower && values[k] < map.bounds.upper;
    if (!usable) values[k] = problem.unknowns[k].start;
  }
  return values;
}

}  // namespace jetpinn::problem
