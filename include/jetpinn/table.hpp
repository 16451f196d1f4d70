#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "jetpinn/problem.hpp"

namespace jetpinn {

/// Numeric columns of a text file, as loggers and spreadsheets save it. docs/data-files.md lists
/// the forms that are read.
struct Table {
  struct Column {
    std::string name;
    /// As the file gives it. Nothing converts units.
    std::string unit;
    /// NaN marks an empty cell.
    std::vector<double> values;
    /// Empty, or for each value whether its cell held only a limit, such as <0.1.
    std::vector<Censoring> censoring{};
  };

  /// What else to read, where the file has it.
  struct Extras {
    /// Numeric columns that say something about a row, and are no reason to keep it.
    std::vector<std::string> numbers{};
    /// A column of names.
    std::string label{};
    /// A quantity's cell may hold a limit.
    bool limits = false;
  };

  std::filesystem::path path;
  /// The coordinates that were asked for, then those of the quantities that the file has.
  std::vector<Column> columns;
  int coordinate_count = 0;
  /// Each row's line in the file.
  std::vector<std::size_t> lines;
  /// What a user should know: units, skipped cells, how dates were counted.
  std::vector<std::string> notes;
  std::vector<Column> extras{};
  /// Empty, or each row's label.
  std::vector<std::string> labels{};

  /// Null if the file has no such column.
  [[nodiscard]] const Column* extra(const std::string& name) const;
  /// The rows with this label, or all if there are no labels.
  [[nodiscard]] Table rows_labelled(const std::string& label) const;

  /// The rows' points. Throws, naming the line, if one lies outside the domain.
  [[nodiscard]] Points points(const Domain& domain) const;
  /// The points, with each row's quantities.
  [[nodiscard]] Readings readings(const Domain& domain) const;
};

/// The file must have a column for each coordinate, and for at least one of the quantities if any
/// are named. Throws `InputError` with the file, the line and the cause.
Table read_table(const std::filesystem::path& path, const std::vector<std::string>& coordinates,
                 const std::vector<std::string>& quantities, const Table::Extras& extras = {});

}  // namespace jetpinn
