#include "expression/enclosure.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <boost/numeric/interval.hpp>

#include "expression/operations.hpp"
#include "geometry/landmarks.hpp"

namespace jetpinn::expression {
namespace {

namespace intervals = boost::numeric::interval_lib;

/// The bounds only guide a search, so the rounding mode is left alone.
using Enclosure = boost::numeric::interval<
    double,
    intervals::policies<intervals::save_state_nothing<intervals::rounded_transc_exact<double>>,
                        intervals::checking_base<double>>>;

Enclosure apply_to_intervals(Op op, const Enclosure& a, const Enclosure& b, bool same_operands) {
  // For an operation that is monotone in each operand, the extremes are at the corners.
  const auto at_corners = [&](const Enclosure& first) {
    Enclosure result;
    with_operation<double>(op, [&](auto function) {
      const auto along_first = [&](double second) {
        return Enclosure::hull(function(first.lower(), second), function(first.upper(), second));
      };
      result = along_first(b.lower());
      if (!singleton(b)) result = hull(result, along_first(b.upper()));
    });
    return result;
  };
  const auto within = [&](double lower, double upper) { return intersect(a, {lower, upper}); };
  // clang-format off
  switch (op) {
    case Op::multiply: return same_operands ? square(a) : a * b;
    case Op::divide: return a / b;
    case Op::sin: return sin(a);
    case Op::cos: return cos(a);
    case Op::tan: return tan(a);
    case Op::abs: case Op::cosh: return at_corners(abs(a));
    case Op::sqrt: case Op::log: return at_corners(within(0, HUGE_VAL));
    case Op::power: return zero_in(a) ? hull(at_corners(a), at_corners({0, 0})) : at_corners(a);
    case Op::asin: case Op::acos: return at_corners(within(-1, 1));
    case Op::atan2: return zero_in(a) && b.lower() <= 0 ? Enclosure(-geometry::pi, geometry::pi) : at_corners(a);
    default: return at_corners(a);
  }
  // clang-format on
}

/// For an input or an operation, from the bounds of the steps before it.
Interval enclose_step(const Program& program, const Node& step, const Interval* results) {
  if (step.op == Op::input) {
    const auto [least, greatest] = program.inputs[static_cast<std::size_t>(step.number)]->extremes(
        results[step.a].lower, results[step.a].upper);
    return {least, greatest};
  }
  const auto operand = [&](int at) {
    return at < 0 ? Enclosure(0) : Enclosure(results[at].lower, results[at].upper);
  };
  const Enclosure bounds =
      apply_to_intervals(step.op, operand(step.a), operand(step.b), step.a == step.b);
  return {bounds.lower(), bounds.upper()};
}

}  // namespace

void enclose(const Program& program, const Interval* arguments, Interval* results) {
  for (std::size_t s = 0; s < program.steps.size(); ++s) {
    const Node& step = program.steps[s];
    results[s] = step.op == Op::number     ? Interval{step.number, step.number}
                 : step.op == Op::argument ? arguments[static_cast<std::size_t>(step.number)]
                                           : enclose_step(program, step, results);
  }
}

void enclose_rounding(const Program& program, const double* values, Interval* results) {
  // Just over half a unit in the last place, or adding it would change nothing.
  constexpr double rounding = 0.6 * std::numeric_limits<double>::epsilon();
  for (std::size_t s = 0; s < program.steps.size(); ++s) {
    const Node& step = program.steps[s];
    Interval& result = results[s] = {values[s], values[s]};
    const bool exact = step.op == Op::number || step.op == Op::step || step.op == Op::sign ||
                       step.op == Op::floor || !std::isfinite(values[s]);
    if (exact) continue;
    if (step.op != Op::argument) result = enclose_step(program, step, results);
    if (!std::isfinite(result.width())) result = {values[s], values[s]};
    result = {result.lower - rounding * std::abs(result.lower),
              result.upper + rounding * std::abs(result.upper)};
  }
}

}  // namespace jetpinn::expression
