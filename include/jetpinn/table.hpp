#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "jetpinn/calendar.hpp"
#include "jetpinn/problem.hpp"

namespace jetpinn {

/// A column of a file: its name in the header, or its number from 1.
using ColumnId = std::variant<std::string, int>;

/// Where a file has a quantity, which is `scale` · cell + `offset`.
struct ColumnSource {
  ColumnId column;
  /// Stating one, even 1, says that the file's own unit no longer matters.
  std::optional<double> scale{};
  double offset = 0;
  /// For dates whose time of day stands in a column of its own.
  std::optional<ColumnId> clock{};
};

/// A condition that a row has to meet.
struct RowFilter {
  /// A number, or text. As an end of a range, text is an ISO 8601 date.
  using Value = std::variant<double, std::string>;

  /// A coordinate or a quantity, as converted, or else one of the file's columns.
  std::string name;
  /// If there are any, the cell equals one of them.
  std::vector<Value> values{};
  std::optional<Value> min{};
  std::optional<Value> max{};
};

struct TableOptions {
  /// For the names that are not simply a column's. The file must have each one that is asked for.
  std::map<std::string, ColumnSource> columns{};
  std::vector<RowFilter> where{};
  /// As for strptime, or "excel" or "unix". It is needed only where the file leaves it open.
  std::string date_format{};
  /// In hours, for the dates that state no zone.
  std::optional<double> utc_offset{};
  Calendar calendar{};
  /// If the calendar has no origin, dates count from the table's earliest. Else they are refused.
  bool finds_origin = true;
  /// The numbers that stand for no reading. Unless they are stated, a likely one is refused.
  std::optional<std::vector<double>> missing{};

  /// Read where the file has them: numbers that say something about a row but are no reason to
  /// keep it, and a column of names.
  std::vector<std::string> extras{};
  std::optional<ColumnId> label{};
  /// A quantity's cell may hold a limit, such as <0.1.
  bool limits = false;
};

/// Numeric columns of a text file, as loggers and spreadsheets save it. docs/data-files.md lists
/// the forms that are read.
struct Table {
  struct Column {
    /// As it was asked for.
    std::string name;
    /// As the file gives it. Empty if the column was scaled.
    std::string unit;
    /// NaN marks an empty cell.
    std::vector<double> values;
    /// Empty, or for each value whether its cell held only a limit.
    std::vector<Censoring> censoring{};
  };

  std::filesystem::path path;
  /// The coordinates that were asked for, then those of the quantities that the file has.
  std::vector<Column> columns;
  int coordinate_count = 0;
  /// Each row's line in the file.
  std::vector<std::size_t> lines;
  /// What a user should know: units, skipped rows, how dates were counted.
  std::vector<std::string> notes;
  std::vector<Column> extras{};
  /// Empty, or each row's label.
  std::vector<std::string> labels{};
  /// The names of all the file's columns, if it has a header.
  std::vector<std::string> headings{};
  /// With the origin from which any dates were counted.
  Calendar calendar{};

  /// Null if the file has no such column.
  [[nodiscard]] const Column* extra(const std::string& name) const;
  /// The rows with this label, or all if there are no labels.
  [[nodiscard]] Table rows_labelled(const std::string& label) const;
  /// The first rows and each column's range, for a terminal.
  [[nodiscard]] std::string preview() const;

  /// The rows' points. Throws, naming the line, if one lies outside the domain.
  [[nodiscard]] Points points(const Domain& domain) const;
  /// The points, with each row's quantities.
  [[nodiscard]] Readings readings(const Domain& domain) const;
};

/// The file must have a column for each coordinate, and for at least one of the quantities if any
/// are named. Throws `InputError` with the file, the line and the cause.
Table read_table(const std::filesystem::path& path, const std::vector<std::string>& coordinates,
                 const std::vector<std::string>& quantities, const TableOptions& options = {});

/// The `date_format` that would make this number a date of our times, or nothing.
std::string likely_date_format(double number);

/// Of all its rows, used or not. Tables that belong together need one origin: the earliest of
/// these.
std::optional<Calendar::Date> earliest_date(const std::filesystem::path& path,
                                            const std::vector<std::string>& coordinates,
                                            const TableOptions& options = {});

}  // namespace jetpinn
