#include <algorithm>

#include <fmt/format.h>

#include "language/reading.hpp"

namespace jetpinn::language {
namespace {

std::vector<double> read_noise(Reading& reading, const Entry& noise,
                               const std::vector<std::string>& expressions,
                               const std::vector<std::string>& columns) {
  std::vector<double> levels;
  if (noise.is_table()) {
    std::vector<std::string> keys = expressions;
    keys.insert(keys.end(), columns.begin(), columns.end());
    noise.allow(keys);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      levels.push_back(reading.constant(noise.require(
          noise.find(columns[k]) && !noise.find(expressions[k]) ? columns[k] : expressions[k])));
    }
  } else {
    levels.push_back(reading.constant(noise));
  }
  if (*std::min_element(levels.begin(), levels.end()) <= 0) {
    noise.fail("the noise must be positive; leave it out for exact readings");
  }
  return levels;
}

void read_observations(Reading& reading, const Entry& entry) {
  entry.allow({"file", "coordinates", "observe", "noise"});
  Problem& problem = reading.study.problem;
  const std::vector<Entry> observed = entry.members("observe");
  std::vector<std::string> columns;
  std::vector<std::string> expressions;
  for (const Entry& member : observed) {
    columns.push_back(member.text());
    expressions.push_back(member.key());
  }
  const Table table =
      reading.located_table(entry, observed.empty() ? names_of(problem.fields) : columns);
  const auto quantities = table.columns.begin() + table.coordinate_count;
  for (auto column = quantities; observed.empty() && column != table.columns.end(); ++column) {
    columns.push_back(expressions.emplace_back(column->name));
  }
  std::vector<Formula> parts;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const Entry& place = observed.empty() ? entry : observed[k];
    if (std::none_of(quantities, table.columns.end(),
                     [&](const Table::Column& c) { return c.name == columns[k]; })) {
      place.fail(fmt::format("{} has no column '{}'", table.path.string(), columns[k]));
    }
    parts.push_back(reading.formula(place, expressions[k]));
  }
  Readings readings = table.readings(problem.domain);
  if (const auto noise = entry.find("noise"))
    readings.noise = read_noise(reading, *noise, expressions, columns);
  const std::string name =
      fmt::format("{} ({})", table.path.filename().string(), fmt::join(expressions, ", "));
  problem.observe(name, Formula(parts), std::move(readings)).labels = expressions;
}

void read_references(Reading& reading, const Entry& section) {
  Study& study = reading.study;
  const Problem& problem = study.problem;
  if (section.find("file")) {
    const Table table = reading.located_table(section, names_of(problem.fields));
    for (std::size_t c = table.coordinate_count; c < table.columns.size(); ++c) {
      const Table::Column& column = table.columns[c];
      study.references.push_back({column.name, reading.field(section, column.name),
                                  table.points(problem.domain), column.values});
    }
  }
  const Points points = sample(problem.domain, {}, problem.domain.is_line() ? 2000 : 10000,
                               Layout::low_discrepancy, 12345);
  for (const Entry& entry : section.members()) {
    if (entry.key() == "file" || entry.key() == "coordinates") continue;
    const Field field = reading.field(entry, entry.key());
    const Formula truth = reading.formula({entry}, false);
    if (std::any_of(truth.arguments().begin(), truth.arguments().end(),
                    [](const Argument& a) { return a.kind != Argument::Kind::coordinate; })) {
      entry.fail("a reference can hold only coordinates and constants");
    }
    std::vector<double> arguments;
    for (std::ptrdiff_t i = 0; i < points.size(); ++i) {
      for (const Argument& coordinate : truth.arguments())
        arguments.push_back(points[i][coordinate.index]);
    }
    std::vector<double> values(points.size());
    std::vector<double> partials(arguments.size());
    truth.evaluate(static_cast<int>(points.size()), arguments.data(), values.data(),
                   partials.data());
    study.references.push_back({entry.key(), field, points, std::move(values)});
  }
}

}  // namespace

void read_data(Reading& reading) {
  for (const Entry& entry : reading.root.items("data")) read_observations(reading, entry);
  if (const auto section = reading.root.find("reference")) read_references(reading, *section);
}

}  // namespace jetpinn::language
