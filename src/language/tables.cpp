// The keys that every entry with a `file` shares, and what has to agree between the tables.

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "io/dates.hpp"
#include "language/reading.hpp"

namespace jetpinn::language {
namespace {

ColumnSource read_source(Reading& reading, const Entry& entry, const std::string& name) {
  if (!entry.is_table()) return {column_id(entry)};
  const auto column = entry.find("column");
  ColumnSource source{column ? column_id(*column) : name};
  if (const auto scale = entry.find("scale")) {
    source.scale = reading.constant(*scale);
    if (source.scale == 0) scale->fail("'scale' cannot be 0");
  }
  if (const auto offset = entry.find("offset")) source.offset = reading.constant(*offset);
  if (const auto clock = entry.find("clock")) source.clock = column_id(*clock);
  return source;
}

RowFilter read_filter(Reading& reading, const Entry& entry) {
  RowFilter filter{entry.key()};
  if (!entry.is_table()) {
    for (const Entry& item : entry.items())
      filter.values.push_back(item.is_text() ? RowFilter::Value(item.text()) : item.number());
    if (filter.values.empty()) entry.fail(fmt::format("'{}' lists no value", entry.key()));
    return filter;
  }
  entry.allow({"min", "max"});
  for (const Entry& end : entry.members()) {
    const std::optional<std::string> moment = end.moment();
    (end.key() == "min" ? filter.min : filter.max) =
        moment ? RowFilter::Value(*moment) : reading.constant(end);
  }
  return filter;
}

bool is_fixed(const Entry& coordinate) {
  return !coordinate.is_text() && !coordinate.is_table();
}

bool is_input(const Entry& entry) {
  return entry.find("along").has_value();
}

/// An input's own coordinates, or else those of the domain that the entry does not fix.
std::vector<std::string> coordinates_in(const Reading& reading, const Entry& entry) {
  std::vector<std::string> names;
  for (const Entry& along : entry.items("along")) names.push_back(along.text());
  if (is_input(entry)) return names;
  const auto mapped = entry.find("coordinates");
  for (const Entry& range : reading.ranges()) {
    const auto own = mapped ? mapped->find(range.key()) : std::nullopt;
    if (!own || !is_fixed(*own)) names.push_back(range.key());
  }
  return names;
}

TableOptions read_table_options(Reading& reading, const Entry& entry, TableOptions options) {
  for (const char* key : {"values", "observe", "coordinates"}) {
    for (const Entry& member : entry.members(key)) {
      if (!is_fixed(member) || key != std::string("coordinates"))
        options.columns[member.key()] = reading.column(member, member.key());
    }
  }
  if (is_input(entry)) {
    const auto column = entry.find("column");
    options.columns[entry.key()] = column && column->is_table()
                                       ? reading.column(*column, entry.key())
                                       : read_source(reading, entry, entry.key());
    const std::vector<std::string> names = coordinates_in(reading, entry);
    for (const auto& [name, along] : std::views::zip(names, entry.items("along_column")))
      options.columns[name] = reading.column(along, name);
  }
  for (const Entry& member : entry.members("where"))
    options.where.push_back(read_filter(reading, member));
  if (const auto format = entry.find("date_format")) {
    options.date_format = format->text();
    format->locating([&] { io::MomentReader{options.date_format}; });
  }
  if (const auto offset = entry.find("utc_offset")) options.utc_offset = reading.constant(*offset);
  if (const auto missing = entry.find("missing")) {
    options.missing.emplace();
    for (const Entry& code : missing->items()) options.missing->push_back(code.number());
  }
  return options;
}

/// For a look at a table that leaves its readings unread, but must find the same columns.
TableOptions aware_of_fields(const Reading& reading, const Entry& entry, TableOptions options) {
  if (is_input(entry) || entry.find("observe") || entry.find("values")) return options;
  for (const std::string& name : reading.field_names()) options.columns.insert({name, {name}});
  return options;
}

std::filesystem::path path_of(const Reading& reading, const Entry& entry) {
  const Entry file = entry.require("file");
  std::filesystem::path path = reading.folder / file.text();
  if (std::error_code ignored; !exists(path, ignored)) {
    file.fail(
        fmt::format("cannot find {}; paths start from the problem file's folder", path.string()));
  }
  return path;
}

bool is_same_unit(const std::string& a, const std::string& b) {
  return a == b || (io::seconds_in(a) && io::seconds_in(a) == io::seconds_in(b));
}

void check_units(Reading& reading, const Entry& entry, const Table& table) {
  const Calendar& calendar = table.calendar;
  for (const Table::Column& column : table.columns) {
    if (column.unit.empty()) continue;
    const bool is_time = io::seconds_in(column.unit) &&
                         &column < table.columns.data() + table.coordinate_count &&
                         (column.name == "t" || reading.study.problem.domain.is_line());
    if (is_time && (calendar.origin || !calendar.time_unit.empty()))
      reading.units.insert({column.name, {io::unit_of(calendar), "the problem's time_unit"}});
    const auto& [unit, place] =
        reading.units.insert({column.name, {column.unit, table.path.filename().string()}})
            .first->second;
    if (is_same_unit(unit, column.unit)) continue;
    entry.fail(fmt::format(
        "{} is in {} in {}, but in {} by {}; give its column a 'scale', of 1 if they are the same",
        column.name, column.unit, table.path.filename().string(), unit, place));
  }
}

}  // namespace

ColumnId column_id(const Entry& entry) {
  if (entry.is_text()) return entry.text();
  if (!entry.is_number() || entry.number() < 1)
    entry.fail(fmt::format("'{}' must be a column's name, or its number from 1", entry.key()));
  return entry.count();
}

std::vector<std::string> with_table_keys(std::vector<std::string> keys) {
  keys.insert(keys.end(), {"file", "coordinates", "where", "date_format", "utc_offset", "missing"});
  return keys;
}

ColumnSource Reading::column(const Entry& entry, const std::string& name) {
  if (entry.is_table()) entry.allow({"column", "scale", "offset", "clock"});
  return read_source(*this, entry, name);
}

std::vector<Entry> Reading::table_entries() const {
  std::vector<Entry> entries = root.members("inputs");
  for (const char* key : {"events", "data", "reference"}) {
    for (const Entry& entry : root.items(key)) {
      if (entry.find("file")) entries.push_back(entry);
    }
  }
  return entries;
}

std::optional<Calendar::Date> Reading::earliest_date(const Entry& entry) {
  return jetpinn::earliest_date(
      path_of(*this, entry), coordinates_in(*this, entry),
      aware_of_fields(*this, entry, read_table_options(*this, entry, {})));
}

Table Reading::table(const Entry& entry, const std::vector<std::string>& quantities,
                     TableOptions options) {
  for (const Entry& member : entry.members("coordinates"))
    static_cast<void>(coordinate(member, member.key()));
  // A table that is alone finds the origin itself, and is read only once.
  if (!has_sought_origin && table_entries().size() > 1) seek_origin();
  options = read_table_options(*this, entry, std::move(options));
  if (quantities.empty()) options = aware_of_fields(*this, entry, std::move(options));
  options.calendar = study.vocabulary.calendar;
  study.sources.push_back(path_of(*this, entry));
  Table result =
      read_table(study.sources.back(), coordinates_in(*this, entry), quantities, options);
  study.vocabulary.calendar = result.calendar;
  check_units(*this, entry, result);
  study.notes.insert(study.notes.end(), result.notes.begin(), result.notes.end());
  study.previews.push_back(result.preview());
  return result;
}

Table Reading::located_table(const Entry& entry, const std::vector<std::string>& quantities,
                             TableOptions options) {
  options.label = experiment_column;
  Table table = this->table(entry, quantities, std::move(options));
  const auto mapped = entry.find("coordinates");
  const Domain& domain = study.problem.domain;
  for (int axis = 0; mapped && axis < domain.dimension(); ++axis) {
    const auto fixed = mapped->find(domain.ranges[axis].name);
    if (!fixed || !is_fixed(*fixed)) continue;
    table.columns.insert(table.columns.begin() + axis,
                         {"", "", std::vector(table.lines.size(), constant(*fixed))});
    ++table.coordinate_count;
  }
  return table;
}

}  // namespace jetpinn::language
