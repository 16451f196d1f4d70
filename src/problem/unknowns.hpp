#pragma once

#include <cmath>
#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn::problem {

/// Maps the whole real line onto an unknown's open interval, so that no optimiser needs bounds.
struct UnknownMap {
  Bounds bounds;
  /// For a free unknown, its value for each unit of the parameter.
  double scale = 1;

  [[nodiscard]] bool is_free() const {
    return std::isinf(bounds.lower) && std::isinf(bounds.upper);
  }
  [[nodiscard]] double value(double parameter) const;
  [[nodiscard]] double slope(double parameter) const;
  [[nodiscard]] double parameter(double value) const;
  /// The parameter at which the value has changed as a step of the parameter would to first order,
  /// but is not on a bound.
  [[nodiscard]] double after_linear_step(double from, double step) const;
};

/// A value for each unknown, held as its parameter.
struct Unknowns {
  std::vector<UnknownMap> maps;
  std::vector<double> parameters;

  /// A free unknown takes its scale from its value here.
  static Unknowns at(const Problem& problem, const std::vector<double>& values);

  [[nodiscard]] int size() const { return static_cast<int>(maps.size()); }
  [[nodiscard]] std::vector<double> values() const;
  /// Each value's derivative with respect to its parameter.
  [[nodiscard]] std::vector<double> slopes() const;
};

std::vector<double> starts(const Problem& problem);

/// The unknowns' values, but the declared start where one lies on a bound or is all but zero. A
/// free unknown takes its scale from its start, and on so small a scale it would seem to move
/// nothing.
std::vector<double> starts_from(const Problem& problem, const Unknowns& unknowns);

}  // namespace jetpinn::problem
