#include "language/grid_input.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

namespace jetpinn::language {
namespace {

using Input = Vocabulary::Input;

/// Along one coordinate: the grid's positions, with zeros for values.
Input grid_line(const Reading& reading, const Entry& entry, const Entry& along,
                const std::vector<double>& column) {
  const std::set<double> positions(column.begin(), column.end());
  const auto interpolation = entry.find("interpolation");
  const bool lasts = interpolation && interpolation->choice({"linear", "hold"}) == 1;
  Input line{reading.coordinate(along, along.text()).axis,
             {positions.begin(), positions.end()},
             std::vector(positions.size(), 0.0),
             lasts ? Interpolation::hold : Interpolation::linear};
  const Range& range = reading.study.problem.domain.ranges[line.axis];
  const double slack = Domain::rounding * range.length();
  if (positions.size() < 2 || line.positions.front() > range.lower + slack ||
      (line.positions.back() < range.upper - slack && !lasts)) {
    entry.fail(fmt::format("'{}' is known for {} from {} to {}, but the domain runs from {} to {}",
                           entry.key(), range.name, line.positions.front(), line.positions.back(),
                           range.lower, range.upper));
  }
  return line;
}

std::size_t position_in(const Input& line, double position) {
  return std::ranges::lower_bound(line.positions, position) - line.positions.begin();
}

}  // namespace

void read_grid_input(Reading& reading, const Entry& entry, const Table& table) {
  constexpr double most_rows = 500;
  const std::vector<Entry> along = entry.require("along").items();
  std::vector<Input> lines;
  double nodes = 1;
  for (std::size_t a = 0; a < along.size(); ++a) {
    const Input line = grid_line(reading, entry, along[a], table.columns[a].values);
    if (std::ranges::contains(lines, line.axis, &Input::axis))
      along[a].fail(fmt::format("'{}' is listed twice", along[a].text()));
    lines.push_back(line);
    nodes *= static_cast<double>(line.positions.size());
  }
  const std::vector<double>& values = table.columns[along.size()].values;
  if (nodes != static_cast<double>(values.size())) {
    entry.fail(
        fmt::format("'{}' needs one value at each node of a grid: its positions make {:.0f} nodes, "
                    "and it has {} values",
                    entry.key(), nodes, values.size()));
  }
  if (nodes > most_rows * static_cast<double>(lines[0].positions.size()))
    entry.fail(fmt::format("a grid has at most {} rows along its first coordinate", most_rows));

  Vocabulary& vocabulary = reading.study.vocabulary;
  std::map<std::string, Input> rows;
  for (std::size_t node = 0; node < values.size(); ++node) {
    std::string factors;
    for (std::size_t a = 1; a < lines.size(); ++a) {
      const std::size_t at = position_in(lines[a], table.columns[a].values[node]);
      const std::string name = fmt::format("{}__{}{}", entry.key(), along[a].text(), at);
      vocabulary.inputs.try_emplace(name, lines[a]).first->second.values[at] = 1;
      factors += "*" + name;
    }
    const auto [row, is_new] = rows.try_emplace(factors, lines[0]);
    if (is_new) std::ranges::fill(row->second.values, NAN);
    double& value = row->second.values[position_in(lines[0], table.columns[0].values[node])];
    if (!std::isnan(value) || std::isnan(values[node])) {
      entry.fail(fmt::format(
          "'{}' needs one value at each node of a grid, and line {} has none or repeats a node",
          entry.key(), table.lines[node]));
    }
    value = values[node];
  }
  std::vector<std::string> terms;
  for (auto& [factors, row] : rows) {
    const std::string name = fmt::format("{}__{}", entry.key(), terms.size());
    vocabulary.inputs[name] = std::move(row);
    terms.push_back(name + factors);
  }
  vocabulary.definitions[entry.key()] = fmt::format("{}", fmt::join(terms, " + "));
}

}  // namespace jetpinn::language
