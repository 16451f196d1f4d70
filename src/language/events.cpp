#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "io/cells.hpp"
#include "language/parser.hpp"
#include "language/reading.hpp"

namespace jetpinn::language {
namespace {

constexpr std::size_t most_events = 100'000;

void require_room(const Reading& reading, const Entry& entry, std::size_t more) {
  if (reading.study.problem.events.size() + more > most_events)
    entry.fail(fmt::format("a problem has at most {} events", most_events));
}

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
  require_room(reading, at, at.items().size());
  for (const Entry& item : at.items()) {
    const std::string text = item.text();
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos) item.fail("an event is at a place such as \"t = 24\"");
    static_cast<void>(reading.coordinate(item, std::string(io::trim(text.substr(0, sign)))));
    reading.study.problem.event("the event at " + text,
                                reading.formula(item, text.substr(sign + 1)), targets, values);
  }
}

/// With a column for each of the entry's `values`.
Table read_event_table(Reading& reading, const Entry& entry) {
  const std::vector<Entry> named = entry.members("values");
  std::vector<std::string> columns;
  for (const Entry& value : named) {
    if (!is_identifier(value.key()) || is_reserved(value.key()) ||
        reading.declared.count(value.key()) > 0)
      value.fail(fmt::format("'{}' is taken, or is no name; choose another", value.key()));
    columns.push_back(value.text());
  }
  Table table = reading.located_table(entry, columns);
  for (std::size_t row = 0; row < table.labels.size(); ++row) {
    if (std::count(reading.experiments.begin(), reading.experiments.end(), table.labels[row]) > 0)
      continue;
    entry.fail(fmt::format("{}:{}: there are no readings of an experiment '{}'",
                           table.path.string(), table.lines[row], table.labels[row].substr(0, 40)));
  }
  return table;
}

void read_tabled_events(Reading& reading, const Entry& entry, const Table& table,
                        const std::vector<Field>& targets) {
  const std::vector<Entry> named = entry.members("values");
  require_room(reading, entry, table.lines.size());
  const Points places = table.points(reading.study.problem.domain);
  std::map<std::string, double>& constants = reading.study.vocabulary.constants;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    const std::string name = fmt::format("{}:{}", table.path.string(), table.lines[row]);
    for (const Entry& value : named) {
      const auto column = std::find_if(table.columns.begin(), table.columns.end(),
                                       [&](const auto& c) { return c.name == value.text(); });
      if (column == table.columns.end())
        value.fail(fmt::format("{} has no column '{}'", table.path.string(), value.text()));
      if (std::isnan(column->values[row]))
        value.fail(fmt::format("{} has no value in the column '{}'", name, value.text()));
      constants[value.key()] = column->values[row];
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
  for (const Entry& entry : reading.root.items("events")) {
    if (!reading.study.problem.domain.is_line())
      entry.fail("events need a problem with one coordinate");
    const auto at = entry.find("at");
    entry.allow(at ? std::vector<std::string>{"at", "set"}
                   : std::vector<std::string>{"at", "file", "coordinates", "values", "set"});
    const std::vector<Entry> changes = entry.require("set").members();
    if (changes.empty()) entry.fail("'set' is empty");
    const Table table = at ? Table() : read_event_table(reading, entry);
    reading.for_each_experiment([&] {
      const std::vector<Field> targets = read_targets(reading, changes);
      if (at) return read_listed_events(reading, *at, targets, read_values(reading, changes));
      read_tabled_events(reading, entry, table.rows_labelled(reading.experiment), targets);
    });
  }
}

}  // namespace jetpinn::language
