#pragma once

#include <map>
#include <string>
#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn {

/// The names that an expression may use, besides a problem's coordinates, fields and unknowns.
struct Vocabulary {
  /// A measured function of one coordinate, at increasing positions.
  struct Input {
    int axis = 0;
    std::vector<double> positions;
    std::vector<double> values;
  };

  std::map<std::string, double> constants;
  std::map<std::string, std::string> definitions;
  std::map<std::string, Input> inputs;
};

/// One output for each expression, such as "E*I*y_xx". Throws `InputError` with the cause.
Formula parse_formula(const std::vector<std::string>& expressions, const Problem& problem,
                      const Vocabulary& vocabulary = {});

}  // namespace jetpinn
