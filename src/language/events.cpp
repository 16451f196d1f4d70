#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "io/cells.hpp"
#include "language/parser.hpp"
#include "language/reading.hpp"

namespace jetpinn::language {
namespace {

constexpr std::size_t most_events = 100'000;

std::vector<Field> read_targets(Reading& reading, const std::vector<Entry>& changes) {
  std::vector<Field> targets;
  for (const Entry& change : changes) {
    const Formula target = reading.formula(change, change.key());
    if (!target.is_plain() || target.arguments()[0].kind != Argument::Kind::field)
      change.fail(fmt::format("'{}' is neither a field nor a derivative of one", change.key()));
    targets.push_back({target.arguments()[0].index, target.arguments()[0].derivative});
  }
  return targets;
}

/// Numbers, or expressions in the vocabulary as it now is.
Formula read_values(Reading& reading, const std::vector<Entry>& changes) {
  std::vector<Formula> values;
  values.reserve(changes.size());
  for (const Entry& change : changes) {
    values.push_back(change.is_text() ? reading.formula(change, change.text())
                                      : constant(change.number()));
  }
  return Formula(values);
}

void read_listed_events(Reading& reading, const Entry& at, const std::vector<Field>& targets,
                        const Formula& values) {
  for (const Entry& item : at.items()) {
    const std::string text = item.text();
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos) item.fail("an event is at a place such as \"t = 24\"");
    static_cast<void>(reading.coordinate(item, std::string(io::trim(text.substr(0, sign)))));
    const std::string place = text.substr(sign + 1);
    const std::optional<std::string> moment = moment_in(place);
    reading.study.problem.event(
        "the event at " + text,
        moment ? constant(reading.time(item, *moment)) : reading.formula(item, place), targets,
        values);
  }
}

/// With a column for each of the entry's `values`.
Table read_event_table(Reading& reading, const Entry& entry) {
  const std::vector<Entry> named = entry.members("values");
  std::vector<std::string> columns;
  for (const Entry& value : named) {
    if (!is_identifier(value.key()) || is_reserved(value.key()) ||
        reading.declared.contains(value.key()))
      value.fail(fmt::format("'{}' is taken, or is no name; choose another", value.key()));
    columns.push_back(value.key());
  }
  Table table = reading.located_table(entry, columns);
  for (std::size_t row = 0; row < table.labels.size(); ++row) {
    if (std::ranges::contains(reading.experiments, table.labels[row])) continue;
    entry.fail(fmt::format("{}:{}: there are no readings of an experiment '{}'",
                           table.path.string(), table.lines[row], table.labels[row].substr(0, 40)));
  }
  return table;
}

void read_tabled_events(Reading& reading, const Entry& entry, const Table& table,
                        const std::vector<Field>& targets) {
  const std::vector<Entry> named = entry.members("values");

  const Points places = table.points(reading.study.problem.domain);
  std::map<std::string, double>& constants = reading.study.vocabulary.constants;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    const std::string name = fmt::format("{}:{}", table.path.string(), table.lines[row]);
    for (const Entry& value : named) {
      const double number =
          table.columns[table.coordinate_count + (&value - named.data())].values[row];
      if (std::isnan(number))
        value.fail(fmt::format("{} has no value for '{}'", name, value.key()));
      constants[value.key()] = number;
    }
    const Range& range = reading.study.problem.domain.ranges[0];
    reading.study.problem.event(
        "the event of " + name,
        constant(std::clamp(places.coordinates[row], range.lower, range.upper)), targets,
        read_values(reading, entry.members("set")));
  }
  for (const Entry& value : named) constants.erase(value.key());
}

}  // namespace

void read_events(Reading& reading) {
  const std::vector<Entry> entries = reading.root.items("events");
  // All are counted before any is made.
  std::vector<Table> tables;
  std::size_t count = 0;
  for (const Entry& entry : entries) {
    if (!reading.study.problem.domain.is_line())
      entry.fail("events need a problem with one coordinate");
    const auto at = entry.find("at");
    entry.allow(at ? std::vector<std::string>{"at", "set"}
                   : with_table_keys({"at", "values", "set"}));
    if (entry.require("set").members().empty()) entry.fail("'set' is empty");
    const Table& table = tables.emplace_back(at ? Table() : read_event_table(reading, entry));
    count += (at ? at->items().size() : table.lines.size()) *
             (table.labels.empty() ? reading.experiments.size() : 1);
    if (count > most_events)
      entry.fail(
          fmt::format("a problem has at most {} events, over all its experiments", most_events));
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::vector<Entry> changes = entries[i].members("set");
    reading.for_each_experiment([&] {
      const std::vector<Field> targets = read_targets(reading, changes);
      if (const auto at = entries[i].find("at"))
        return read_listed_events(reading, *at, targets, read_values(reading, changes));
      read_tabled_events(reading, entries[i], tables[i].rows_labelled(reading.experiment), targets);
    });
  }
}

}  // namespace jetpinn::language
