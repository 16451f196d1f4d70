#include "analysis/breaks.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <set>

#include "expression/enclosure.hpp"
#include "jets/plan.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::analysis {
namespace {

using expression::Graph;
using expression::Interval;
using expression::Op;

/// The node whose sign or whole part makes this one switch, or −1. Under a derivative, a steep
/// tanh or exponential may be a jump too.
int selector_of(Graph& graph, int node, bool differentiated) {
  const expression::Node n = graph[node];
  switch (n.op) {
    case Op::step:
    case Op::sign:
    case Op::abs:
    case Op::floor:
    case Op::delta:
    case Op::atan2:
      return n.a;
    case Op::divide:
      return n.b;
    case Op::min:
    case Op::max:
      return graph.apply(Op::subtract, n.a, n.b);
    case Op::tanh:
    case Op::atan:
    case Op::erf:
    case Op::erfc:
    case Op::exp:
      return differentiated ? n.a : -1;
    default:
      return -1;
  }
}

/// The least distance that means something at a place: its rounding, or next to nothing near zero.
double resolution(const Range& range, double place) {
  constexpr double finest_share = 1e-40;
  return std::max(std::numeric_limits<double>::epsilon() * std::abs(place),
                  finest_share * range.length());
}

}  // namespace

std::vector<double> coefficient_arguments(const expression::Program& program, double place,
                                          const std::vector<double>& unknowns) {
  std::vector<double> arguments;
  arguments.reserve(program.arguments.size());
  for (const Argument& read : program.arguments)
    arguments.push_back(read.kind == Argument::Kind::unknown ? unknowns[read.index] : place);
  return arguments;
}

std::vector<double> coefficient_values(const expression::Program& program, double place,
                                       const std::vector<double>& unknowns) {
  std::vector<double> steps(program.steps.size());
  program.trace(coefficient_arguments(program, place, unknowns).data(), steps.data());
  std::vector<double> values;
  values.reserve(program.outputs.size());
  for (const int output : program.outputs) values.push_back(steps[output]);
  return values;
}

/// Bisection of every stretch over which interval arithmetic cannot rule out a switch.
class BreakFinder::Search {
 public:
  Search(const BreakFinder& finder, const Switch& sought, const std::vector<double>& unknowns)
      : finder_(finder),
        switch_(sought),
        values_(coefficient_arguments(sought.program, 0, unknowns)),
        arguments_(values_.size()),
        steps_(sought.program.steps.size()),
        bounds_(steps_.size()) {}

  /// Appends to `found`, and gives false if there are too many.
  bool run(const std::vector<Cut>& known, std::vector<Cut>& found) {
    // Off the middle, so that no period of the switch fits the bisection.
    constexpr double share = 0.47;
    // Bounds can be too wide for ever, as those of x − x are. Breadth first, they only cost depth.
    std::ptrdiff_t patience = 4096;
    const double narrowest = 1e-13 * finder_.system_.range.length();
    std::deque<Stretch> open{stretch(known.front().before, known.back().after)};
    for (; !open.empty() && open.size() + found.size() < most_switches; open.pop_front()) {
      const auto [from, to, first, last] = open.front();
      if (first == last && (to - from < narrowest || is_constant(from, to) || --patience < 0))
        continue;
      if (first != last) patience = std::max<std::ptrdiff_t>(patience, 0) + 4;
      const auto inner = std::partition_point(
          known.begin(), known.end(), [&, from = from](auto c) { return c.before <= from; });
      const auto outer =
          std::partition_point(inner, known.end(), [&, to = to](auto c) { return c.after < to; });
      if (inner != outer) {
        const Cut& between = inner[(outer - inner) / 2];
        open.insert(open.end(), {stretch(from, between.before), stretch(between.after, to)});
        continue;
      }
      const double middle = from + share * (to - from);
      if (middle > from && to - from > resolution(finder_.system_.range, 0)) {
        const double branch = branch_at(middle);
        open.insert(open.end(), {{from, middle, first, branch}, {middle, to, branch, last}});
      } else if (first != last) {
        found.push_back(finder_.cut_at(to));
        found.back().error = resolution(finder_.system_.range, to);
      }
    }
    return open.empty();
  }

 private:
  struct Stretch {
    double from, to;
    /// The branches at its ends.
    double first, last;
  };

  Stretch stretch(double from, double to) { return {from, to, branch_at(from), branch_at(to)}; }

  [[nodiscard]] double branch_of(double value) const {
    if (!std::isfinite(value)) return value > 0 ? HUGE_VAL : -HUGE_VAL;
    return switch_.whole_part ? std::floor(value) : value >= 0 ? HUGE_VAL : -HUGE_VAL;
  }

  [[nodiscard]] bool is_place(std::size_t argument) const {
    return switch_.program.arguments[argument].kind == Argument::Kind::coordinate;
  }

  double branch_at(double place) {
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = is_place(i) ? place : values_[i];
    switch_.program.trace(values_.data(), steps_.data());
    return branch_of(steps_[switch_.program.outputs[0]]);
  }

  bool is_constant(double from, double to) {
    for (std::size_t i = 0; i < values_.size(); ++i)
      arguments_[i] = is_place(i) ? Interval{from, to} : Interval{values_[i], values_[i]};
    enclose(switch_.program, arguments_.data(), bounds_.data());
    const Interval& range = bounds_[switch_.program.outputs[0]];
    return branch_of(range.lower) == branch_of(range.upper);
  }

  const BreakFinder& finder_;
  const Switch& switch_;
  std::vector<double> values_;
  std::vector<Interval> arguments_;
  std::vector<double> steps_;
  std::vector<Interval> bounds_;
};

BreakFinder::BreakFinder(const LineSystem& system, int unknowns)
    : system_(system), moves_breaks_(unknowns) {
  Graph graph;
  std::vector<int> outputs;
  const auto gather = [&](const Formula& formula) {
    for (const expression::Expression& part : problem::expressions_in(formula)) {
      for (const int node : graph.copy(*part.graph, part.outputs)) outputs.push_back(node);
    }
  };
  for (const Equation& equation : system.equations) gather(equation.formula);
  for (const Condition& condition : system.conditions) {
    if (condition.kind != Condition::Kind::at_points) gather(condition.formula);
  }
  const std::vector<int> nodes = graph.beneath(outputs);
  std::vector<int> quantities;
  for (const int node : nodes) {
    if (graph[node].op == Op::derivative) quantities.push_back(graph[node].b);
  }
  const std::vector<int> differentiated = graph.beneath(quantities);

  const auto note_unknowns = [&](const std::vector<Argument>& arguments) {
    for (const Argument& read : arguments) {
      if (read.kind == Argument::Kind::unknown) moves_breaks_[read.index] = true;
    }
  };
  std::vector<Cut> cuts;
  std::set<std::pair<int, bool>> selectors;
  for (const int node : nodes) {
    if (graph[node].op == Op::input) {
      for (const double knot : graph.curve_of(node)->breaks()) cuts.push_back(cut_at(knot));
    }
    const bool whole_part = graph[node].op == Op::floor;
    const int selector = selector_of(
        graph, node, std::binary_search(differentiated.begin(), differentiated.end(), node));
    if (selector < 0 || !graph[selector].is_coefficient() ||
        !selectors.insert({selector, whole_part}).second)
      continue;
    switches_.push_back({expression::Program(graph, {selector}), whole_part});
    // A divisor that passes through zero is a pole far more often than a jump.
    if (graph[node].op != Op::divide) note_unknowns(switches_.back().program.arguments);
  }
  // Where a leading coefficient passes through zero, a solution may end or branch. Where the next
  // one does, a boundary-value problem may have a layer.
  const bool seeks_turning_points = !system.starts_from_initial_values();
  for (const int output : outputs) {
    for (const int node :
         graph[output].has_coordinate ? graph.beneath({output}) : std::vector<int>()) {
      if (!graph.is_field(node)) continue;
      const Argument read = graph.argument_of(node);
      const int order = jets::order(read.derivative);
      const bool turns =
          order > 0 && order + 1 == system.orders[read.index] && seeks_turning_points;
      if (order < system.orders[read.index] && !turns) continue;
      const int leading = graph.partial(output, node);
      if (graph[leading].is_coefficient() && selectors.insert({leading, false}).second)
        switches_.push_back({expression::Program(graph, {leading}), false});
    }
  }
  for (const Event& event : system.events) note_unknowns(event.place.arguments());
  for (const Break& declared : system.breaks) note_unknowns(declared.place.arguments());
  fixed_ = merged(std::move(cuts));
}

Cut BreakFinder::cut_at(double place) const {
  constexpr double blur = 4;
  const double margin = blur * resolution(system_.range, place);
  return {place, place - margin, place + margin};
}

/// In order and within the line, with its ends, and with those that all but coincide as one.
std::vector<Cut> BreakFinder::merged(std::vector<Cut> cuts) const {
  const Range& range = system_.range;
  cuts.push_back(cut_at(range.upper));
  std::sort(cuts.begin(), cuts.end(), [](const Cut& a, const Cut& b) { return a.at < b.at; });
  std::vector<Cut> result{cut_at(range.lower)};
  for (const Cut& cut : cuts) {
    if (!(cut.at >= range.lower && cut.at <= range.upper)) continue;
    Cut& last = result.back();
    const Cut blurred = cut_at(cut.at);
    if (cut.before - last.after > 2 * (blurred.after - blurred.before)) {
      result.push_back(cut);
    } else {
      last.after = std::max(last.after, cut.after);
    }
  }
  if (result.size() == 1) result.push_back(cut_at(range.upper));
  result.back().at = range.upper;
  return result;
}

std::optional<std::vector<Cut>> BreakFinder::find(const std::vector<double>& unknowns) const {
  std::vector<Cut> cuts = fixed_;
  const auto add = [&](const Formula& place) {
    const double at = problem::value_at(place, unknowns);
    if (std::isfinite(at)) cuts.push_back(cut_at(at));
  };
  for (const Event& event : system_.events) add(event.place);
  for (const Break& declared : system_.breaks) add(declared.place);
  cuts = merged(std::move(cuts));
  for (const Switch& sought : switches_) {
    std::vector<Cut> found;
    if (!Search(*this, sought, unknowns).run(cuts, found)) return std::nullopt;
    if (found.empty()) continue;
    found.insert(found.end(), cuts.begin(), cuts.end());
    cuts = merged(std::move(found));
  }
  return cuts;
}

}  // namespace jetpinn::analysis
