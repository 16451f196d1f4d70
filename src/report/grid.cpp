#include "report/grid.hpp"

#include <functional>
#include <numeric>
#include <utility>

#include <fmt/core.h>

namespace jetpinn::report {

Grid::Grid(const Domain& domain, std::vector<int> node_counts, const double* anchor)
    : counts(std::move(node_counts)), points(domain.dimension(), {}) {
  std::vector<std::vector<double>> ticks;
  ticks.reserve(counts.size());
  for (std::size_t axis = 0; axis < counts.size(); ++axis) {
    ticks.push_back(
        evenly_spaced(domain.ranges[axis].lower, domain.ranges[axis].upper, counts[axis]));
  }
  std::vector<double> point(domain.dimension());
  if (anchor != nullptr) point.assign(anchor, anchor + domain.dimension());
  for (std::size_t node = 0; node < size(); ++node) {
    for (std::size_t axis = 0, rest = node; axis < counts.size(); rest /= counts[axis++]) {
      point[axis] = ticks[axis][rest % counts[axis]];
    }
    if (!domain.nearly_contains(point.data())) continue;
    points.coordinates.insert(points.coordinates.end(), point.begin(), point.end());
    nodes.push_back(node);
  }
}

std::size_t Grid::size() const {
  return std::accumulate(counts.begin(), counts.end(), std::size_t{1}, std::multiplies<>());
}

std::vector<double> Grid::spread(const std::vector<double>& values, int output,
                                 double outside) const {
  std::vector<double> all(size(), outside);
  for (std::size_t i = 0; i < nodes.size(); ++i)
    all[nodes[i]] = values[i * (values.size() / nodes.size()) + output];
  return all;
}

std::vector<std::string> output_names(const Problem& problem, const Term& term) {
  std::vector<std::string> names = term.labels;
  const Formula& formula = term.formula;
  for (int k = static_cast<int>(names.size()); k < formula.outputs(); ++k) {
    const bool plain =
        formula.is_plain() &&
        Formula(Field{formula.arguments()[k].index}).arguments().front() == formula.arguments()[k];
    names.push_back(plain                    ? problem.fields[formula.arguments()[k].index].name
                    : formula.outputs() == 1 ? term.name
                                             : fmt::format("{} {}", term.name, k + 1));
  }
  return names;
}

}  // namespace jetpinn::report
