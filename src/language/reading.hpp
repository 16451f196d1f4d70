#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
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
  std::string experiment_column{};
  /// The one that is being read.
  std::string experiment{};

  template <class Read>
  void for_each_experiment(Read read) {
    for (const std::string& label : experiments) {
      experiment = label;
      read();
    }
    experiment.clear();
  }

  /// A number, or an expression of constants.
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
  Table table(const Entry& file, const std::vector<std::string>& coordinates,
              const std::vector<std::string>& quantities, const Table::Extras& extras = {});
  /// The entry's file, with a column for each of the domain's coordinates. A coordinate may be
  /// mapped to a column of another name, or fixed at a number. Its labels are the experiments.
  Table located_table(const Entry& entry, const std::vector<std::string>& quantities,
                      Table::Extras extras = {});
};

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
