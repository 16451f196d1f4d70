#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn::analysis {

struct Equation {
  std::string name;
  Formula formula;
};

struct Condition {
  enum class Kind : std::uint8_t {
    at_points,
    along,  ///< it holds all over its region, of which `points` is a sample
    mean,   ///< its mean over the line is meant
  };

  std::string name;
  Formula formula;
  std::vector<double> targets;
  Kind kind = Kind::at_points;
  Points points{};
  Region region{};
};

/// The physics of a problem with one coordinate, as a square system that fixes each variable's
/// highest derivative. The variables are the fields, then the auxiliaries. The derivatives below
/// the highest are the state: it is continuous, and each of its parts takes one condition.
struct LineSystem {
  Range range;
  std::vector<std::string> fields;
  /// Differentiated quantities such as a flux, which are continuous where their factors are not.
  std::vector<Formula> auxiliaries{};
  /// For each variable, its highest derivative, and where its part of the state begins.
  std::vector<int> orders{};
  std::vector<int> first_state{};
  std::vector<Equation> equations{};
  std::vector<Condition> conditions{};
  std::vector<Event> events{};
  std::vector<Break> breaks{};
  /// Equations, conditions and events are all linear in the fields.
  bool is_linear = false;

  [[nodiscard]] int variables() const { return static_cast<int>(orders.size()); }
  [[nodiscard]] int states() const { return first_state.back(); }
  /// Whether the condition reads nothing but the line's lower end, and no more than its equations
  /// fix there.
  [[nodiscard]] bool is_at_start(const Condition& condition) const;
  /// Whether the conditions at the start are enough in number, or all that there are.
  [[nodiscard]] bool starts_from_initial_values() const;
  /// Whether they are all that there are, and as many as the state takes.
  [[nodiscard]] bool has_just_initial_values() const;
};

/// The system, or else why the problem is none.
std::variant<LineSystem, std::string> line_system(const Problem& problem);

}  // namespace jetpinn::analysis
