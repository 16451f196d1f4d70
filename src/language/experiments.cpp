#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "io/table_layout.hpp"
#include "language/parser.hpp"
#include "language/reading.hpp"

namespace jetpinn::language {
namespace {

constexpr std::size_t most_experiments = 200;

void read_own_constants(Reading& reading, const std::vector<Entry>& named, const Table& table,
                        std::size_t row) {
  for (const Entry& entry : named) {
    const Table::Column* column = table.extra(entry.key());
    if (column == nullptr || std::isnan(column->values[row])) continue;
    const auto [known, is_new] = reading.study.vocabulary.constants.try_emplace(
        own_name(entry.key(), table.labels[row]), column->values[row]);
    if (known->second == column->values[row]) continue;
    entry.fail(fmt::format("{}:{}: {} is {} here, but {} in an earlier row of the experiment {}",
                           table.path.string(), table.lines[row], entry.key(), column->values[row],
                           known->second, table.labels[row]));
  }
}

}  // namespace

void read_experiments(Reading& reading) {
  const auto section = reading.root.find("experiments");
  if (!section) return;
  section->allow({"by", "constants"});
  if (!reading.study.problem.domain.is_line())
    section->fail("experiments need a problem with one coordinate");
  reading.experiment_column = reading.column(section->require("by"), "").column;
  const std::vector<Entry> named = section->members("constants");
  TableOptions options;
  for (const Entry& entry : named) {
    options.extras.push_back(entry.key());
    options.columns[entry.key()] = reading.column(entry, entry.key());
  }
  std::vector<std::string>& experiments = reading.experiments;
  experiments.clear();
  const std::size_t notes = reading.study.notes.size();
  for (const Entry& data : reading.root.items("data")) {
    const Table table = reading.located_table(data, {}, options);
    if (table.labels.empty()) {
      data.fail(fmt::format("{} has no column {} to tell the experiments apart; {}",
                            table.path.string(), io::describe(*reading.experiment_column),
                            io::list_columns(table.headings)));
    }
    for (std::size_t row = 0; row < table.labels.size(); ++row) {
      const std::string& label = table.labels[row];
      if (label.find_first_of("[]=") != std::string::npos) {
        data.fail(fmt::format("{}:{}: an experiment's name cannot hold [, ] or =",
                              table.path.string(), table.lines[row]));
      }
      if (!std::ranges::contains(experiments, label)) experiments.push_back(label);
      if (experiments.size() > most_experiments)
        section->fail(fmt::format("a problem has at most {} experiments", most_experiments));
      read_own_constants(reading, named, table, row);
    }
  }
  // The tables are read again for their readings.
  reading.study.notes.resize(notes);
  reading.study.previews.clear();
  if (experiments.empty()) section->fail("experiments come from [[data]], and there is none");
  for (const Entry& entry : named) {
    for (const std::string& label : experiments) {
      if (reading.study.vocabulary.constants.count(own_name(entry.key(), label)) == 0)
        entry.fail(fmt::format("no table gives the column {} for the experiment {}",
                               io::describe(options.columns[entry.key()].column), label));
    }
  }
}

}  // namespace jetpinn::language
