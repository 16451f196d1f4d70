#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "expression/enclosure.hpp"

namespace jetpinn::patches {

/// Looks into an expression for what its values at some points cannot show. No set of points finds
/// a pulse of any width, but interval arithmetic does.
class Scan {
 public:
  /// An argument's value at s.
  using Read = std::function<double(const Argument& argument, double s)>;

  explicit Scan(const expression::Expression& expression);

  /// Whether it has anything but sums and products.
  [[nodiscard]] bool is_worthwhile() const { return !watched_.empty(); }
  [[nodiscard]] const std::vector<Argument>& arguments() const { return program_.arguments; }

  /// Wherever a function may change far more between two samples than the samples show, closes in
  /// on that change, and appends the places on the way. `values` has each sample's arguments.
  void find_suspects(const std::vector<double>& samples, const double* values, const Read& read,
                     std::vector<double>& suspects);

  /// A bound on the rounding error of its first output at these arguments, their own included.
  double rounding_error(const double* values);

 private:
  double width_between(int step, const double* first, const double* second);
  void close_in(int step, double from, double to, const Read& read, std::vector<double>& suspects);

  expression::Program program_;
  std::vector<int> watched_;
  std::vector<expression::Interval> arguments_, bounds_;
  std::vector<double> steps_;
};

}  // namespace jetpinn::patches
