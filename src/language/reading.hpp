#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "jetpinn/output.hpp"
#include "jetpinn/table.hpp"
#include "language/entry.hpp"

namespace jetpinn::language {

/// A problem file in the course of being read: what its sections share.
struct Reading {
  Entry root;
  std::filesystem::path folder;
  Study study{};
  /// Where each name was declared, and the names that something reads.
  std::map<std::string, Entry> declared{};
  std::set<std::string> used{};
  /// Each experiment has its own fields, equations and readings. A file without any has one, with
  /// no name.
  std::vector<std::string> experiments{""};
  std::optional<ColumnId> experiment_column{};
  /// The one that is being read.
  std::string experiment{};
  /// By coordinate or quantity: the first unit that was given for it, and what gave it.
  std::map<std::string, std::pair<std::string, std::string>> units{};
  bool has_sought_origin = false;

  template <class Read>
  void for_each_experiment(Read read) {
    for (const std::string& label : experiments) {
      experiment = label;
      read();
    }
    experiment.clear();
  }

  /// As the file has them, even before they are declared.
  [[nodiscard]] std::vector<Entry> ranges() const;
  [[nodiscard]] std::vector<std::string> field_names() const;

  /// A number, an expression of constants, or a date.
  double constant(const Entry& entry);
  std::vector<double> constants(const Entry& list, std::size_t count);
  /// With `as_equations`, each text is "left = right".
  Formula formula(const std::vector<Entry>& texts, bool as_equations);
  Formula formula(const Entry& place, const std::string& text);
  [[nodiscard]] Coordinate coordinate(const Entry& place, const std::string& name) const;
  [[nodiscard]] Field field(const Entry& place, const std::string& name) const;
  Shape shape(const Entry& place, const std::string& name);
  /// The value of `at`.
  Region region(const Entry& at);

  /// A name, a number, or a table with a scale. `name` is the column's if it states none.
  ColumnSource column(const Entry& entry, const std::string& name);
  /// The entry's file: an input's coordinates, or those of the domain that the entry does not fix,
  /// and then the quantities.
  Table table(const Entry& entry, const std::vector<std::string>& quantities,
              TableOptions options = {});
  /// The same with a column for each of the domain's coordinates. Its labels are the experiments.
  Table located_table(const Entry& entry, const std::vector<std::string>& quantities,
                      TableOptions options = {});
  /// Those that have a file.
  [[nodiscard]] std::vector<Entry> table_entries() const;
  std::optional<Calendar::Date> earliest_date(const Entry& entry);

  /// Unless the domain has set it, the origin is the earliest date in any table.
  void seek_origin();
  /// A date's or a clock time's place on the axis.
  double time(const Entry& place, const std::string& moment);
};

ColumnId column_id(const Entry& entry);
/// These keys, and those of any entry with a file.
std::vector<std::string> with_table_keys(std::vector<std::string> keys);

/// The domain's unit of time, and any origin that it sets.
void read_calendar(Reading& reading);
/// Constants, the domain and its shapes, fields, unknowns, inputs and definitions.
void read_declarations(Reading& reading, const std::map<std::string, double>& settings);
/// Their names and their own constants, from the tables of readings.
void read_experiments(Reading& reading);
/// Equations, conditions and priors.
void read_physics(Reading& reading);
void read_events(Reading& reading);

/// Readings and references.
void read_data(Reading& reading);

}  // namespace jetpinn::language
