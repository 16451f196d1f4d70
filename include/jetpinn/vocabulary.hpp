#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "jetpinn/calendar.hpp"
#include "jetpinn/problem.hpp"

namespace jetpinn {

enum class Interpolation : std::uint8_t {
  cubic,  ///< with no overshoot between the samples
  linear,
  hold,  ///< each value lasts until the next
};

/// The names that an expression may use, besides a problem's coordinates, fields and unknowns.
struct Vocabulary {
  /// A measured function of one coordinate, at increasing positions.
  struct Input {
    int axis = 0;
    std::vector<double> positions;
    std::vector<double> values;
    Interpolation interpolation = Interpolation::cubic;
  };

  std::map<std::string, double> constants;
  std::map<std::string, std::string> definitions;
  std::map<std::string, Input> inputs;
  /// For `inside(shape)`.
  std::map<std::string, Shape> shapes{};
  /// For tables of points that hold dates.
  Calendar calendar{};
};

/// One output for each expression, such as "E*I*y_xx". Throws `InputError` with the cause.
/// Unlike a functor, an expression shows the solver where it jumps and where it has pulses.
Formula parse_formula(const std::vector<std::string>& expressions, const Problem& problem,
                      const Vocabulary& vocabulary = {});

}  // namespace jetpinn
