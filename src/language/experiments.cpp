#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "language/parser.hpp"
#include "language/reading.hpp"

namespace jetpinn::language {
namespace {

constexpr std::size_t most_experiments = 200;

void read_own_constants(Reading& reading, const std::vector<Entry>& named, const Table& table,
                        std::size_t row) {
  for (const Entry& entry : named) {
    const Table::Column* column = table.extra(entry.text());
    if (column == nullptr || std::isnan(column->values[row])) continue;
    const auto [known, is_new] = reading.study.vocabulary.constants.try_emplace(
        own_name(entry.key(), table.labels[row]), column->values[row]);
    if (known->second == column->values[row]) continue;
    entry.fail(fmt::format("{}:{}: {} is {} here, but {} in an earlier row of the experiment {}",
                           table.path.string(), table.lines[row], entry.text(), column->values[row],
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
  reading.experiment_column = section->require("by").text();
  const std::vector<Entry> named = section->members("constants");
  Table::Extras extras;
  for (const Entry& entry : named) extras.numbers.push_back(entry.text());
  std::vector<std::string>& experiments = reading.experiments;
  experiments.clear();
  const std::size_t notes = reading.study.notes.size();
  for (const Entry& data : reading.root.items("data")) {
    const Table table = reading.located_table(data, {}, extras);
    if (table.labels.empty()) {
      data.fail(fmt::format("{} has no column '{}' to tell the experiments apart",
                            table.path.string(), reading.experiment_column));
    }
    for (std::size_t row = 0; row < table.labels.size(); ++row) {
      const std::string& label = table.labels[row];
      if (label.find_first_of("[]=") != std::string::npos) {
        data.fail(fmt::format("{}:{}: an experiment's name cannot hold [, ] or =",
                              table.path.string(), table.lines[row]));
      }
      if (std::find(experiments.begin(), experiments.end(), label) == experiments.end())
        experiments.push_back(label);
      if (experiments.size() > most_experiments)
        section->fail(fmt::format("a problem has at most {} experiments", most_experiments));
      read_own_constants(reading, named, table, row);
    }
  }
  // The tables are read again for their readings.
  reading.study.notes.resize(notes);
  if (experiments.empty()) section->fail("experiments come from [[data]], and there is none");
  for (const Entry& entry : named) {
    for (const std::string& label : experiments) {
      if (reading.study.vocabulary.constants.count(own_name(entry.key(), label)) == 0)
        entry.fail(fmt::format("no table gives '{}' for the experiment {}", entry.text(), label));
    }
  }
}

}  // namespace jetpinn::language
