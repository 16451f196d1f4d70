#pragma once

#include <string>
#include <vector>

#include "jetpinn/problem.hpp"
#include "jetpinn/summary.hpp"

namespace jetpinn {

/// Known true values of a formula. They score a result, and never reach the solver.
struct Reference {
  std::string name;
  Formula formula;
  Points points;
  std::vector<double> values;
  /// Score by the root mean square error, for a truth that may be zero; else by relative L2.
  bool absolute = false;

  [[nodiscard]] double error(const Solution& solution) const;
};

/// A solved problem, with what else belongs in its output.
struct Outcome {
  std::string title;
  const Problem& problem;
  const Summary& summary;
  std::vector<Reference> references{};
  /// Formulas to show beside the fields, such as a beam's bending moment.
  std::vector<DerivedQuantity> extras{};
};

/// For a terminal.
std::string to_text(const Outcome& outcome);
std::string to_json(const Outcome& outcome);

}  // namespace jetpinn
