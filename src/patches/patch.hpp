#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "patches/partition.hpp"
#include "patches/scheme.hpp"
#include "problem/unknowns.hpp"

namespace jetpinn::patches {

/// Columns of a patch: the solution, then changes of it that obey the linearised equations.
namespace tangent {
inline constexpr Index value = 0;
/// Newton's step.
inline constexpr Index step = 1;
/// The response to a smooth load, which excites every mode, even where the solution is trivial.
inline constexpr Index probe = 2;
/// Two responses to rounding: of the equations' constants, and at random of each residual.
inline constexpr Index bias = 3;
inline constexpr Index noise = 4;
/// One for each unknown's parameter, then any that only the state drives.
inline constexpr Index first_unknown = 5;
}  // namespace tangent

/// On a patch of half-width h, a variable of order m with the state z at the lower end has
///
///     u⁽ᵏ⁾(s) = Σ_{j ≥ k} z_j·(h(s + 1))^(j−k)/(j − k)! + h^(m−k)·(∫^(m−k) w)(s).
struct Patch {
  int segment = 0;
  double lower = 0;
  double upper = 0;
  /// A row for each part of z, and for each variable's w at each node.
  Matrix state{};
  Matrix weights{};
  /// It misses its goal, and is too short to be cut.
  bool unresolved = false;

  [[nodiscard]] double half_width() const { return (upper - lower) / 2; }
  [[nodiscard]] double place(double s) const {
    return s == 1 ? upper : lower + half_width() * (s + 1);
  }
};

/// A variable's derivative of some order at a place.
using Guess = std::function<double(int variable, int order, double place)>;

/// One solve's system, unknowns and resolution. A slot is one derivative of one variable, up to its
/// highest.
struct Discretization {
  const analysis::LineSystem& system;
  const Scheme* scheme;
  std::vector<Segment> segments;
  std::vector<double> unknowns;
  /// Each unknown's derivative with respect to its parameter.
  std::vector<double> slopes;
  /// The relative error that a patch may add.
  double goal = 0;
  /// For each slot, its largest magnitude in an earlier solve; or empty.
  Vector expected{};
  /// Look for pulses in functors on a dense grid.
  bool scans_functors = false;
  /// It only guides a search, and finer solves will check it. It looks for pulses in functions of
  /// the coordinate alone, and its goal is that of the top coefficients, far above its true error.
  bool is_rough = false;

  /// The same on other nodes.
  [[nodiscard]] Discretization with(Nodes nodes) const;
  /// The width of a smoothed step or root, relative to its field's size.
  [[nodiscard]] double smoothing() const;

  [[nodiscard]] int points() const { return scheme->points(); }
  [[nodiscard]] int slots() const { return system.states() + system.variables(); }
  [[nodiscard]] int slot(int variable, int order) const {
    return system.first_state[variable] + variable + order;
  }
  /// The columns up to the last unknown's.
  [[nodiscard]] Index driven() const {
    return tangent::first_unknown + static_cast<Index>(unknowns.size());
  }
  [[nodiscard]] const std::vector<analysis::Equation>& equations(const Patch& patch) const {
    const auto& own = segments[patch.segment].equations;
    return own ? *own : system.equations;
  }
  [[nodiscard]] bool is_layer(const Patch& patch) const {
    return segments[patch.segment].place.has_value();
  }
  /// Where on the line a coordinate of the patch is.
  [[nodiscard]] double on_line(const Patch& patch, double x) const {
    return segments[patch.segment].place.value_or(x);
  }
  /// The value of an argument that is no field.
  [[nodiscard]] double given(const Argument& read, double place, double normal = 0) const;

  /// One derivative at s, in the first `columns` columns.
  [[nodiscard]] RowVector derivative(const Patch& patch, int variable, int order, double s,
                                     Index columns) const;
  /// The same for a field argument, which may be a sum of derivatives.
  [[nodiscard]] RowVector read(const Patch& patch, const Argument& field, double s,
                               Index columns) const;
  /// One column at the nodes: a row for each node, and a column for each slot.
  void at_nodes(const Patch& patch, Index column, Matrix& values) const;
  /// The state with which the next patch starts, in every column. Its own errors join the noise.
  [[nodiscard]] Matrix handed_over(const Patch& patch) const;

  /// A formula's outputs in every column, where `field(argument)` gives the fields'. It also
  /// gives the partials, output by output. An exception from the formula becomes an `InputError`.
  Matrix linearized(const std::string& name, const Formula& formula, double place, double normal,
                    Index columns, const std::function<RowVector(const Argument&)>& field,
                    std::vector<double>& partials) const;
  /// Evaluates at `count` places, and says in an `InputError` at which the formula threw.
  void evaluate(const std::string& name, const Formula& formula, int count, const double* places,
                const double* arguments, double* outputs, double* partials) const;
};

/// Between −1 and 1, and always the same for the same numbers.
double scatter(std::size_t a, std::size_t b);

/// A rough solve's top coefficients may be this many times the error that it is to have.
inline constexpr double rough_allowance = 100;

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();

}  // namespace jetpinn::patches
