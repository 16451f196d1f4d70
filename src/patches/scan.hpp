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

  /// A `rough` one passes over tables, and functions that the coordinate does not enter.
  Scan(const expression::Expression& expression, bool rough);

  /// Whether it has anything but sums and products.
  [[nodiscard]] bool is_worthwhile() const { return !watched_.empty(); }
  [[nodiscard]] const std::vector<Argument>& arguments() const { return program_.arguments; }

  /// Wherever a function may change far more between two samples than the samples show, closes in
  /// on that change, and appends the places on the way. `values` has each sample's arguments. False
  /// if the bounds stay so wide that a pulse may still hide within them.
  bool find_suspects(const std::vector<double>& samples, const double* values, const Read& read,
                     std::vector<double>& suspects);

  /// A bound on the rounding error of its first output at these arguments, their own included.
  double rounding_error(const double* values);

 private:
  struct Gap {
    /// Of a function's bounds over it.
    double width = 0;
    double from = 0;
    double to = 0;
    /// Where the arguments at its ends are in `visited_`.
    std::size_t first = 0;
    std::size_t last = 0;

    bool operator<(const Gap& other) const {
      return width != other.width ? width < other.width : to - from < other.to - other.from;
    }
  };
  /// What one function has been seen to do, and where it may do more.
  struct Watch {
    int step = 0;
    double lowest = 0;
    double highest = 0;
    std::vector<Gap> gaps{};

    void see(double value);
    [[nodiscard]] bool explains(double width) const;
  };

  void enclose_between(const double* first, const double* second);
  [[nodiscard]] double width_of(int step) const;
  bool close_in(Watch& watch, const Read& read, std::vector<double>& suspects);

  expression::Program program_;
  std::vector<Watch> watched_;
  std::vector<expression::Interval> arguments_, bounds_;
  std::vector<double> steps_, visited_;
};

}  // namespace jetpinn::patches
