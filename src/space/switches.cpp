#include "space/switches.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <boost/math/tools/toms748_solve.hpp>

#include "expression/indicator.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::space {
namespace {

using expression::Graph;
using expression::Op;

/// Bisects every stretch over which interval arithmetic shows φ neither constant in its branch nor
/// monotone.
class CrossingSearch {
 public:
  CrossingSearch(const Switch& sought, const Point& point, int axis,
                 const std::vector<double>& unknowns)
      : switch_(sought), line_{point, point}, axis_(axis), unknowns_(unknowns) {}

  void run(double from, double to, int depth) {
    constexpr int deepest = 44;
    // Off the middle, so that no period of the switch fits the bisection.
    constexpr double share = 0.47;
    line_.lower[axis_] = from;
    line_.upper[axis_] = to;
    const std::vector<expression::Interval>& bounds = switch_.slopes.over(line_, unknowns_);
    if (!switch_.may_switch(bounds[0]) || --patience < 0) return;
    const bool monotone = bounds[1 + axis_].lower >= 0 || bounds[1 + axis_].upper <= 0;
    if (monotone || depth == deepest) return solve(from, to);
    const double middle = from + share * (to - from);
    run(from, middle, depth + 1);
    run(middle, to, depth + 1);
  }

  std::vector<double> found;
  long patience = 100'000;

 private:
  double value(double place) {
    constexpr double largest = 1e150;
    Point point = line_.lower;
    point[axis_] = place;
    const double level = switch_.level.at(point, unknowns_)[0];
    return std::isnan(level) ? -1 : std::clamp(level, -largest, largest);
  }

  void solve(double from, double to) {
    const double first = value(from);
    const double last = value(to);
    const auto [least, greatest] = std::minmax({switch_.branch_of(first), switch_.branch_of(last)});
    for (long passed = 1; least + passed <= greatest && --patience >= 0; ++passed) {
      const double level = least + passed;
      std::uintmax_t evaluations = 200;
      found.push_back(boost::math::tools::toms748_solve(
                          [&](double place) { return value(place) - level; }, from, to,
                          first - level, last - level, boost::math::tools::eps_tolerance<double>(),
                          evaluations)
                          .second);
    }
  }

  const Switch& switch_;
  Box line_;
  int axis_;
  const std::vector<double>& unknowns_;
};

}  // namespace

double Switch::branch_of(double value) const {
  if (whole_part && std::isfinite(value)) return std::floor(value);
  return value >= 0 ? 0 : -1;
}

bool Switch::add_crossings(Point point, int axis, const std::vector<double>& unknowns,
                           std::vector<double>& places) const {
  // An inner switch may make φ jump at the places that are known.
  const double margin = 16 * std::numeric_limits<double>::epsilon() *
                        std::max(std::abs(places.front()), std::abs(places.back()));
  CrossingSearch search(*this, point, axis, unknowns);
  for (std::size_t i = 0; i + 1 < places.size(); ++i) {
    if (places[i] + margin < places[i + 1] - margin)
      search.run(places[i] + margin, places[i + 1] - margin, 0);
    search.patience += search.patience > 0 ? 2 : 0;
  }
  if (search.found.empty()) return search.patience >= 0;
  places.insert(places.end(), search.found.begin(), search.found.end());
  std::sort(places.begin(), places.end());
  return search.patience >= 0;
}

Switches::Switches(const Domain& domain, const std::vector<Term>& terms) {
  std::vector<int> of_equations;
  std::vector<int> others{expression::indicator(graph_, domain.shape)};
  for (const Term& term : terms) {
    std::vector<int>& list = term.role == Term::Role::equation ? of_equations : others;
    for (const expression::Expression& part : problem::expressions_in(term.formula)) {
      for (const int node : graph_.copy(*part.graph, part.outputs)) list.push_back(node);
    }
    for (const Region::Patch& patch : term.region.patches) {
      others.push_back(expression::indicator(graph_, patch.within));
      if (patch.surface) others.push_back(expression::indicator(graph_, *patch.surface));
    }
  }
  outputs_ = of_equations;
  outputs_.insert(outputs_.begin(), others.front());
  others.insert(others.end(), of_equations.begin(), of_equations.end());

  const std::vector<int> in_equations = graph_.beneath(of_equations);
  std::vector<int> quantities;
  for (const int node : in_equations) {
    if (graph_[node].op == Op::derivative) quantities.push_back(graph_[node].b);
  }
  const std::vector<int> differentiated = graph_.beneath(quantities);
  for (const int node : graph_.beneath(others)) {
    const bool is_own = std::binary_search(in_equations.begin(), in_equations.end(), node);
    add_switch(node, is_own, std::binary_search(differentiated.begin(), differentiated.end(), node),
               domain.dimension());
    if (graph_[node].op != Op::input) continue;
    const int axis = first_of(axes_beneath(graph_, node));
    for (const double knot : graph_.curve_of(node)->breaks()) {
      knots[axis].push_back(knot);
      if (is_own) equation_knots[axis].push_back(knot);
    }
  }
  levels_ = std::make_unique<PlaceFunction>(graph_, selectors_);
}

void Switches::add_switch(int node, bool in_equations, bool differentiated, int dimension) {
  const expression::Node own = graph_[node];
  const bool by_sign = own.op == Op::step || own.op == Op::sign || own.op == Op::abs ||
                       own.op == Op::delta || (own.op == Op::atan2 && differentiated);
  const bool by_order = own.op == Op::min || own.op == Op::max;
  const bool whole_part = own.op == Op::floor;
  if (!by_sign && !by_order && !whole_part) return;
  const int selector = by_order ? graph_.apply(Op::subtract, own.a, own.b) : own.a;
  if (!graph_[selector].is_coefficient()) return;
  std::vector<int> slopes{selector};
  Axes axes;
  for (int axis = 0; axis < dimension; ++axis) {
    slopes.push_back(graph_.along(selector, axis));
    axes[axis] = slopes.back() != graph_.number(0);
  }
  // A selector that is constant in pieces changes only where an inner one switches.
  if (axes.none()) return;
  std::size_t index = 0;
  while (index < all.size() &&
         (selectors_[index] != selector || all[index].whole_part != whole_part))
    ++index;
  if (index == all.size()) {
    all.push_back(
        {{graph_, {selector}}, {graph_, slopes}, axes_beneath(graph_, selector), whole_part});
    selectors_.push_back(selector);
  }
  all[index].in_equations |= in_equations;
  switch_of_[node] = index;
}

std::vector<double> Switches::branches(const Point& point,
                                       const std::vector<double>& unknowns) const {
  std::vector<double> result = levels_->at(point, unknowns);
  for (std::size_t s = 0; s < all.size(); ++s) result[s] = all[s].branch_of(result[s]);
  return result;
}

std::optional<std::vector<int>> Switches::specialised(const std::vector<double>& branches,
                                                      Graph& into) const {
  std::map<int, int> known;
  const Graph::Replace replace = [&](int node) {
    const auto found = switch_of_.find(node);
    if (found == switch_of_.end()) return -1;
    if (known.count(node) > 0) return known[node];
    const expression::Node own = graph_[node];
    const double branch = branches[found->second];
    const double sign = branch < 0 ? -1 : 1;
    const auto copy = [&](int operand) { return into.copy(graph_, {operand}, replace)[0]; };
    switch (own.op) {
      case Op::floor:
        return into.number(branch);
      case Op::sign:
        return into.number(sign);
      case Op::abs:
      case Op::atan2:
        return known[node] = into.apply(Op::multiply, into.number(sign), copy(own.a));
      case Op::min:
      case Op::max:
        return known[node] = copy((own.op == Op::max) == (sign > 0) ? own.a : own.b);
      default:
        return into.number(branch + 1);
    }
  };
  const int inside = into.copy(graph_, {outputs_.front()}, replace)[0];
  if (inside == into.number(0)) return std::nullopt;
  return into.copy(graph_, {outputs_.begin() + 1, outputs_.end()}, replace);
}

}  // namespace jetpinn::space
