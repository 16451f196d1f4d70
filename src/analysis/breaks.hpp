#pragma once

#include <optional>
#include <vector>

#include "analysis/line_system.hpp"
#include "expression/program.hpp"

namespace jetpinn::analysis {

/// A place where no patch may lie across. Rounding blurs it, so that formulas are evaluated only up
/// to `before`, and from `after` on.
struct Cut {
  double at = 0;
  double before = 0;
  double after = 0;
  /// How far `at` may be from the true place, if that had to be searched for.
  double error = 0;
};

/// Finds where the equations jump or have a kink: events, declared breaks, the knots of inputs, and
/// the places at which `step`, `abs`, `floor` and their kin switch.
class BreakFinder {
 public:
  BreakFinder(const LineSystem& system, int unknowns);

  /// In order, from the line's lower end to its upper. Nothing if they are too many.
  [[nodiscard]] std::optional<std::vector<Cut>> find(const std::vector<double>& unknowns) const;

  /// For each unknown, whether it may move a break.
  [[nodiscard]] const std::vector<bool>& moves_breaks() const { return moves_breaks_; }

  static constexpr std::size_t most_switches = 200'000;

 private:
  /// A function of the place whose sign, or whose whole part, selects a branch.
  struct Switch {
    expression::Program program;
    bool whole_part = false;
  };
  class Search;

  [[nodiscard]] Cut cut_at(double place) const;
  [[nodiscard]] std::vector<Cut> merged(std::vector<Cut> cuts) const;

  const LineSystem& system_;
  std::vector<Switch> switches_;
  std::vector<Cut> fixed_;
  std::vector<bool> moves_breaks_;
};

/// A program's arguments at a place, if it reads nothing but the place and the unknowns.
std::vector<double> coefficient_arguments(const expression::Program& program, double place,
                                          const std::vector<double>& unknowns);

/// The outputs of such a program.
std::vector<double> coefficient_values(const expression::Program& program, double place,
                                       const std::vector<double>& unknowns);

}  // namespace jetpinn::analysis
