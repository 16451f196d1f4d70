#include "jetpinn/table.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn {
namespace {

std::string why_outside(const Domain& domain, const double* point) {
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const Range& range = domain.ranges[axis];
    const double value = point[axis];
    if (std::max(range.lower - value, value - range.upper) <= Domain::rounding * range.length())
      continue;
    const std::string format = range.name == "t" ? likely_date_format(value) : "";
    return fmt::format(
        "{} runs from {} to {}{}", range.name, range.lower, range.upper,
        format.empty() ? "" : "; if this is a date, set date_format = \"" + format + "\"");
  }
  return "it is within the ranges, but in a hole or beyond the domain's shapes";
}

}  // namespace

std::string likely_date_format(double number) {
  // Each from about 1970 to 2100.
  if (number > 25'000 && number < 73'000) return "excel";
  if (number > 1970'00'00 && number < 2100'00'00) return "%Y%m%d";
  return number > 1e8 && number < 4.1e9 ? "unix" : "";
}

const Table::Column* Table::extra(const std::string& name) const {
  const auto found =
      std::ranges::find_if(extras, [&](const Column& column) { return column.name == name; });
  return found == extras.end() ? nullptr : &*found;
}

Table Table::rows_labelled(const std::string& label) const {
  if (labels.empty()) return *this;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] == label) rows.push_back(row);
  }
  const auto own = [&](const auto& values) {
    std::decay_t<decltype(values)> part;
    for (std::size_t i = 0; i < rows.size() && !values.empty(); ++i)
      part.push_back(values[rows[i]]);
    return part;
  };
  const auto own_columns = [&](const std::vector<Column>& all) {
    std::vector<Column> parts;
    parts.reserve(all.size());
    for (const Column& column : all)
      parts.push_back({column.name, column.unit, own(column.values), own(column.censoring)});
    return parts;
  };
  return {path,    own_columns(columns), coordinate_count, own(lines),
          notes,   own_columns(extras),  own(labels),      headings,
          calendar};
}

std::string Table::preview() const {
  constexpr std::size_t shown = 3;
  std::vector<const Column*> all;
  for (const auto* list : {&columns, &extras}) {
    for (const Column& column : *list) all.push_back(&column);
  }
  std::string text =
      fmt::format("  {}: {} row(s)\n", io::valid_utf8(path.filename().string()), lines.size());
  const auto add_row = [&](const std::string& title, const auto& cell,
                           const std::string& label = "") {
    text += fmt::format("    {:<10}", title);
    for (const Column* column : all) text += fmt::format(" {:>15}", cell(*column));
    text += (label.empty() ? "" : "  " + label) + "\n";
  };
  const auto number = [](double value) {
    return std::isnan(value) ? "-" : fmt::format("{:.9g}", value);
  };
  add_row("", [](const Column& column) { return column.name; });
  for (std::size_t row = 0; row < std::min(shown, lines.size()); ++row) {
    const auto cell = [&](const Column& column) {
      const Censoring side = column.censoring.empty() ? Censoring::none : column.censoring[row];
      return (side == Censoring::none    ? ""
              : side == Censoring::below ? "<"
                                         : ">") +
             number(column.values[row]);
    };
    add_row(fmt::format("line {}", lines[row]), cell, labels.empty() ? "" : labels[row]);
  }
  for (const double side : {-1, 1}) {
    add_row(side < 0 ? "least" : "greatest", [&](const Column& column) {
      double end = NAN;
      for (const double value : column.values) {
        if (side * value > side * end || std::isnan(end)) end = value;
      }
      return number(end);
    });
  }
  return text;
}

Points Table::points(const Domain& domain) const {
  if (coordinate_count != domain.dimension()) {
    throw InputError(path.string() + " was not read with the domain's coordinates");
  }
  Points result(coordinate_count, {});
  result.coordinates.reserve(lines.size() * coordinate_count);
  for (std::size_t row = 0; row < lines.size(); ++row) {
    for (int c = 0; c < coordinate_count; ++c) result.coordinates.push_back(columns[c].values[row]);
    const double* point = result[static_cast<std::ptrdiff_t>(row)];
    if (domain.nearly_contains(point)) continue;
    throw InputError(fmt::format("{}:{}: {} lies outside the domain ({})", path.string(),
                                 lines[row], domain.describe(point), why_outside(domain, point)));
  }
  return result;
}

Readings Table::readings(const Domain& domain) const {
  Readings result{points(domain), {}};
  result.details.lines = lines;
  const bool has_limits =
      std::ranges::any_of(columns, [](const Column& column) { return !column.censoring.empty(); });
  for (std::size_t row = 0; row < lines.size(); ++row) {
    for (std::size_t c = coordinate_count; c < columns.size(); ++c) {
      result.values.push_back(columns[c].values[row]);
      if (!has_limits) continue;
      result.details.censoring.push_back(columns[c].censoring.empty() ? Censoring::none
                                                                      : columns[c].censoring[row]);
    }
  }
  return result;
}

}  // namespace jetpinn
