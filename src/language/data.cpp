#include <algorithm>

#include <fmt/format.h>

#include "io/table_layout.hpp"
#include "language/parser.hpp"
#include "language/reading.hpp"
#include "problem/terms.hpp"

namespace jetpinn::language {
namespace {

constexpr const char* noise_column = "noise sd";

/// The name of the column that an entry of `observe` reads, if it gives one.
std::string column_name(Reading& reading, const Entry& observed) {
  const ColumnId id = reading.column(observed, observed.key()).column;
  return std::holds_alternative<std::string>(id) ? std::get<std::string>(id) : observed.key();
}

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

/// Each row's standard deviation, for each of its quantities.
std::vector<double> read_deviations(const Entry& entry, const Table& table) {
  const Table::Column* column = table.extra(noise_column);
  if (column == nullptr) {
    const std::string wanted = entry.is_text() ? fmt::format(" '{}'", entry.text()) : "";
    entry.fail(fmt::format("{} has no column{} for the 'noise_column'; {}", table.path.string(),
                           wanted, io::list_columns(table.headings)));
  }
  std::vector<double> deviations;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    if (!(column->values[row] > 0)) {
      entry.fail(fmt::format("{}:{}: the standard deviation in the 'noise_column' must be positive",
                             table.path.string(), table.lines[row]));
    }
    deviations.insert(deviations.end(), table.columns.size() - table.coordinate_count,
                      column->values[row]);
  }
  return deviations;
}

void read_noise_details(const Entry& entry, const Table& table, NoiseDetails& details) {
  if (const auto model = entry.find("noise_model")) {
    details.model = static_cast<NoiseModel>(
        model->choice({"normal", "lognormal", "proportional", "poisson", "student"}));
  }
  if (const auto correlation = entry.find("correlation"))
    details.correlation = static_cast<Correlation>(correlation->choice({"auto", "none", "ar1"}));
  details.pooled = entry.flag("pool_noise");
  if (const auto column = entry.find("noise_column")) {
    if (entry.find("noise")) column->fail("give 'noise' or 'noise_column', but not both");
    details.deviations = read_deviations(*column, table);
  }
}

void read_observations(Reading& reading, const Entry& entry) {
  entry.allow(with_table_keys(
      {"observe", "noise", "noise_column", "noise_model", "correlation", "pool_noise"}));
  Problem& problem = reading.study.problem;
  const std::vector<Entry> observed = entry.members("observe");
  std::vector<std::string> columns;
  std::vector<std::string> expressions;
  for (const Entry& member : observed) {
    columns.push_back(column_name(reading, member));
    expressions.push_back(member.key());
  }
  TableOptions options;
  options.limits = true;
  if (const auto column = entry.find("noise_column")) {
    options.extras = {noise_column};
    options.columns[noise_column] = reading.column(*column, "");
  }
  const Table table =
      reading.located_table(entry, observed.empty() ? reading.field_names() : expressions, options);
  const auto quantities = table.columns.begin() + table.coordinate_count;
  for (auto column = quantities; observed.empty() && column != table.columns.end(); ++column) {
    columns.push_back(expressions.emplace_back(column->name));
  }
  const std::string name =
      fmt::format("{} ({})", table.path.filename().string(), fmt::join(expressions, ", "));
  reading.for_each_experiment([&] {
    std::vector<Formula> parts;
    std::vector<std::string> labels;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Entry& place = observed.empty() ? entry : observed[k];
      parts.push_back(reading.formula(place, expressions[k]));
      labels.push_back(own_name(expressions[k], reading.experiment));
    }
    const Table part = table.labels.empty() ? Table() : table.rows_labelled(reading.experiment);
    const Table& own = table.labels.empty() ? table : part;
    if (own.lines.empty()) return;
    Readings readings = own.readings(problem.domain);
    if (const auto noise = entry.find("noise"))
      readings.noise = read_noise(reading, *noise, expressions, columns);
    read_noise_details(entry, own, readings.details);
    problem.observe(name, Formula(parts), std::move(readings)).labels = labels;
  });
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
    const std::vector<std::string> keys = with_table_keys({});
    if (section.find("file") && std::ranges::count(keys, entry.key()) > 0) continue;
    const Field field = reading.field(entry, entry.key());
    const Formula truth = reading.formula({entry}, false);
    if (std::ranges::any_of(truth.arguments(), [](const Argument& a) {
          return a.kind != Argument::Kind::coordinate;
        })) {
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
  for (Reference& reference : reading.study.references) {
    const int field = reference.formula.arguments().front().index;
    reference.is_gauge = problem::gauge_invariant(reading.study.problem, field).has_value();
  }
}

}  // namespace jetpinn::language
