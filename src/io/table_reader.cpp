#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "io/file.hpp"
#include "io/table_columns.hpp"
#include "jetpinn/error.hpp"
#include "jetpinn/table.hpp"

namespace jetpinn {
namespace io {
namespace {

constexpr std::uintmax_t largest_table = 256 << 20;

/// What is asked of a file: one slot for each column, in the order of their roles.
class Request {
 public:
  enum class Role : std::uint8_t { coordinate, quantity, extra, label, filter, unread, clock };

  struct Slot {
    std::string name;
    Role role = Role::quantity;
    ColumnSource source;
    /// The slot of its time of day.
    std::optional<std::size_t> clock{};
  };

  Request(const std::vector<std::string>& coordinates, const std::vector<std::string>& quantities,
          const TableOptions& options) {
    const auto add_named = [&](const std::string& name, Role role, Wanted::Need need) {
      const auto source = options.columns.find(name);
      const bool is_mapped = source != options.columns.end();
      add({name, role, is_mapped ? source->second : ColumnSource{name}},
          is_mapped && need == Wanted::Need::one_of ? Wanted::Need::required : need);
    };
    for (const std::string& name : coordinates)
      add_named(name, Role::coordinate, Wanted::Need::coordinate);
    const bool any_mapped = std::ranges::any_of(
        quantities, [&](const auto& name) { return options.columns.contains(name); });
    for (const std::string& name : quantities) {
      add_named(name, Role::quantity,
                any_mapped && !options.columns.contains(name) ? Wanted::Need::optional
                                                              : Wanted::Need::one_of);
    }
    for (const std::string& name : options.extras)
      add_named(name, Role::extra, Wanted::Need::optional);
    if (options.label) add({"", Role::label, {*options.label}}, Wanted::Need::optional);
    for (const RowFilter& filter : options.where) {
      if (slot_of(filter.name) == slots.size())
        add_named(filter.name, Role::filter, Wanted::Need::required);
      Wanted::Need& need = wanted[slot_of(filter.name)].need;
      need = std::min(need, Wanted::Need::required);
    }
    for (const auto& [name, source] : options.columns) {
      if (slot_of(name) == slots.size())
        add({name, Role::unread, {source.column}}, Wanted::Need::optional);
    }
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const std::optional<ColumnId> clock = slots[i].source.clock;
      if (!clock) continue;
      slots[i].clock = slots.size();
      add({"", Role::clock, {*clock}}, Wanted::Need::required);
    }
    const auto named_t = std::ranges::find(coordinates, "t");
    time = named_t != coordinates.end() ? named_t - coordinates.begin() : coordinates.size() - 1;
  }

  [[nodiscard]] std::size_t slot_of(const std::string& name) const {
    return std::ranges::find_if(slots, [&](const Slot& slot) { return slot.name == name; }) -
           slots.begin();
  }

  std::vector<Slot> slots;
  std::vector<Wanted> wanted;
  /// The coordinate whose numbers may be dates: t, or else the last.
  std::size_t time = 0;

 private:
  void add(Slot slot, Wanted::Need need) {
    wanted.push_back({slot.source.column, need});
    slots.push_back(std::move(slot));
  }
};

std::optional<Calendar::Date> earliest_of(const std::vector<Moment>& moments,
                                          std::optional<Calendar::Date> earliest = {}) {
  for (const Moment moment : moments) {
    if (moment.date() && (!earliest || moment.microseconds < earliest->microseconds))
      earliest = moment.date();
  }
  return earliest;
}

class TableReader {
 public:
  using Role = Request::Role;

  TableReader(const std::filesystem::path& path, std::string_view text, const Request& request,
              const TableOptions& options,
              std::size_t most_rows = std::numeric_limits<std::size_t>::max())
      : request_(request),
        options_(options),
        layout_(find_layout(text, path.string(), request.wanted)),
        rows_(collect_rows(layout_, path.string(), request.wanted, most_rows)),
        table_{path, {}, 0, {}, {}, {}, {}, layout_.headings, options.calendar} {}

  Table read() {
    // First those that need no cell to be a number, since a row that is left out may hold anything.
    for (const RowFilter& filter : options_.where) keep_listed(filter);
    for (const RowFilter& filter : options_.where) keep_within(filter);
    const std::vector<std::size_t> coordinates = present(Role::coordinate);
    const std::vector<std::size_t> quantities = present(Role::quantity);
    for (const std::size_t slot : coordinates) drop_without({slot}, "with no " + slots_[slot].name);
    if (!quantities.empty()) drop_without(quantities, "with no reading");
    if (!std::ranges::contains(rows_.kept, true)) fail_as_empty();
    for (const std::size_t slot : coordinates) refuse_midnight(slot);
    for (const std::size_t slot : present(Role::label)) take_labels(rows_.columns[slot]);
    for (const std::size_t slot : coordinates) table_.columns.push_back(take(slot));
    table_.coordinate_count = static_cast<int>(coordinates.size());
    for (const std::size_t slot : quantities) table_.columns.push_back(take(slot));
    for (const std::size_t slot : present(Role::extra)) table_.extras.push_back(take(slot));
    table_.lines = only_kept(std::move(rows_.lines));
    if (!rows_.skipped.empty()) note(rows_.describe_skipped());
    return std::move(table_);
  }

  /// Whether these rows show that no coordinate holds dates.
  [[nodiscard]] bool is_undated() const {
    const std::vector<std::size_t> coordinates = present(Role::coordinate);
    return std::ranges::all_of(
        coordinates, [&](std::size_t slot) { return first_cell(slot) && !holds_moments(slot); });
  }

  std::optional<Calendar::Date> earliest() {
    for (const RowFilter& filter : options_.where) keep_listed(filter);
    std::optional<Calendar::Date> date;
    for (const std::size_t slot : present(Role::coordinate)) {
      if (holds_moments(slot)) date = earliest_of(moments(slot), date);
    }
    return date;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> present(Role role) const {
    std::vector<std::size_t> found;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      if (slots_[slot].role == role && layout_.cells[slot] >= 0) found.push_back(slot);
    }
    return found;
  }

  [[noreturn]] void fail_as_empty() const {
    std::string message = rows_.file + " has no readings";
    if (!rows_.skipped.empty()) message += "; " + rows_.describe_skipped();
    const bool has_time =
        request_.time < columns_.size() && !columns_[request_.time].values.empty();
    const double first = has_time ? columns_[request_.time].values.front() : 0;
    if (const std::string format = likely_date_format(first); !format.empty())
      message += fmt::format("; if {} is a date, set date_format = \"{}\"", first, format);
    throw InputError(message);
  }

  void note(const std::string& text) {
    table_.notes.push_back(
        fmt::format("{}: {}.", valid_utf8(table_.path.filename().string()), text));
  }

  /// The row of the first one that says anything.
  [[nodiscard]] std::optional<std::size_t> first_cell(std::size_t slot) const {
    const std::vector<std::string_view>& cells = rows_.columns[slot].cells;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (rows_.kept[row] && !is_missing(cells[row])) return row;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool holds_moments(std::size_t slot) const {
    const std::optional<std::size_t> row = first_cell(slot);
    if (!row) return false;
    if (slots_[slot].clock) return true;
    const Number number = parse_number(rows_.columns[slot].cells[*row]);
    if (!number.with_point && !number.with_comma) return true;
    return slot == request_.time && !options_.date_format.empty() && !is_for_a_filter();
  }

  /// The format may be meant for a column that only selects the rows.
  [[nodiscard]] bool is_for_a_filter() const {
    return std::ranges::any_of(options_.where, [&](const RowFilter& filter) {
      return has_date(filter) && request_.slot_of(filter.name) != request_.time;
    });
  }

  static bool has_date(const RowFilter& filter) {
    const auto is_text = [](const auto& end) {
      return end && std::holds_alternative<std::string>(*end);
    };
    return is_text(filter.min) || is_text(filter.max);
  }

  const std::vector<Moment>& moments(std::size_t slot) {
    const std::optional<std::size_t> clock = slots_[slot].clock;
    if (moments_[slot].empty()) {
      moments_[slot] =
          read_moments(rows_, rows_.columns[slot], clock ? &rows_.columns[*clock] : nullptr,
                       options_.date_format, options_.utc_offset);
    }
    return moments_[slot];
  }

  /// Dates alone would move each reading to its midnight.
  void refuse_unread_clock(std::size_t slot, std::size_t first) const {
    const ColumnSource& source = slots_[slot].source;
    if (source.clock || source.scale || rows_.columns[slot].cells[first].contains(':')) return;
    for (const int cell : {layout_.cells[slot] + 1, layout_.cells[slot] - 1}) {
      if (cell < 0 || cell >= std::ssize(rows_.first_row) ||
          std::ranges::contains(layout_.cells, cell))
        continue;
      const std::string_view text = rows_.first_row[cell];
      if (text.find(':') > 2 || !is_value(text)) continue;
      rows_.fail(first, fmt::format("column {} holds dates, and '{}' beside it a time of day; set "
                                    "clock = {} to join them, or else a scale of 1",
                                    rows_.columns[slot].name, excerpt(text), cell + 1));
    }
  }

  Table::Column count_moments(std::size_t slot, std::size_t first) {
    refuse_unread_clock(slot, first);
    const std::vector<Moment>& all = moments(slot);
    Calendar& calendar = table_.calendar;
    if (!calendar.origin && options_.finds_origin) calendar.origin = earliest_of(all);
    const auto any =
        std::ranges::find_if(all, [](Moment moment) { return moment.kind != Moment::Kind::none; });
    Table::Column column{{}, unit_of(calendar), std::vector<double>(all.size(), NAN)};
    if (any == all.end()) return column;
    double unit = 0;
    try {
      unit = microseconds_per_unit(calendar, any->kind);
    } catch (const InputError& cause) {
      rows_.fail(first,
                 fmt::format("'{}': {}", excerpt(rows_.columns[slot].cells[first]), cause.what()));
    }
    const std::int64_t origin = calendar.origin ? calendar.origin->microseconds : 0;
    for (std::size_t row = 0; row < all.size(); ++row) {
      if (all[row].kind != Moment::Kind::none)
        column.values[row] = static_cast<double>(all[row].microseconds - origin) / unit;
    }
    note(fmt::format("{} is counted in {} since {}", slots_[slot].name, column.unit,
                     calendar.origin ? to_text(*calendar.origin) : "0:00:00"));
    return column;
  }

  /// Among dates, numbers that would be dates near the origin are more likely that than times
  /// since.
  void refuse_serial_days(std::size_t slot, std::size_t first,
                          const std::vector<double>& values) const {
    constexpr double near_days = 3660;
    if (slot != request_.time || !table_.calendar.origin || slots_[slot].source.scale) return;
    const double origin = serial_day(*table_.calendar.origin);
    if (origin < 2 * near_days ||
        std::ranges::any_of(
            values, [=](double value) { return std::abs(value - origin) > near_days; }))
      return;
    rows_.fail(first, fmt::format("{} may be a spreadsheet's serial date; set date_format = "
                                  "\"excel\" if so, and else a scale of 1",
                                  values[first]));
  }

  Table::Column read_numbers(std::size_t slot) {
    const Role role = slots_[slot].role;
    Table::Column column =
        numbers_.read(rows_.columns[slot], options_.limits && role == Role::quantity);
    for (const double code : options_.missing.value_or(std::vector<double>())) {
      if (role != Role::coordinate) std::ranges::replace(column.values, code, double{NAN});
    }
    if (role != Role::coordinate)
      raw_[slot] = slots_[slot].source.scale || slots_[slot].source.offset != 0
                       ? column.values
                       : std::vector<double>();
    return column;
  }

  /// Converted, and with a value for each row, kept or not.
  Table::Column& column(std::size_t slot) {
    Table::Column& column = columns_[slot];
    if (!column.values.empty()) return column;
    const std::optional<std::size_t> first = first_cell(slot);
    if (first && slots_[slot].role == Role::coordinate && holds_moments(slot)) {
      column = count_moments(slot, *first);
    } else {
      column = read_numbers(slot);
      if (first) refuse_serial_days(slot, *first, column.values);
    }
    column.name = slots_[slot].name;
    convert(slots_[slot].source, column);
    return column;
  }

  void convert(const ColumnSource& source, Table::Column& column) const {
    if (!source.scale && source.offset == 0) return;
    const double scale = source.scale.value_or(1);
    if (scale == 0) throw InputError(fmt::format("the scale of {} cannot be 0", column.name));
    column.unit.clear();
    for (std::size_t row = 0; row < column.values.size(); ++row) {
      double& value = column.values[row];
      if (std::isnan(value)) continue;
      value = scale * value + source.offset;
      if (!std::isfinite(value))
        rows_.fail(row, fmt::format("{} is not finite once it is scaled", column.name));
      if (std::abs(value) <= slack(source.offset)) value = 0;
    }
    for (Censoring& side : column.censoring) {
      if (scale < 0 && side != Censoring::none)
        side = side == Censoring::below ? Censoring::above : Censoring::below;
    }
  }

  /// Scaling rounds, and must not move a value off the end of a range.
  static double slack(double value) {
    return 4 * std::numeric_limits<double>::epsilon() * std::abs(value);
  }

  static std::string outside(const RowFilter& filter) {
    return fmt::format("left out for its {}", excerpt(filter.name));
  }

  void keep_listed(const RowFilter& filter) {
    if (filter.values.empty()) return;
    const std::size_t slot = request_.slot_of(filter.name);
    const ColumnSource& source = slots_[slot].source;
    const std::string reason = outside(filter);
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) {
      const std::string_view cell = rows_.columns[slot].cells[row];
      const auto matches = [&](const RowFilter::Value& value) {
        const double* number = std::get_if<double>(&value);
        if (number == nullptr) return cell == std::get<std::string>(value);
        const double own = source.scale.value_or(1) * numbers_.read(cell, row).value_or(NAN);
        return std::abs(own + source.offset - *number) <= slack(own);
      };
      if (rows_.kept[row] && std::ranges::none_of(filter.values, matches)) rows_.drop(row, reason);
    }
  }

  void keep_within(const RowFilter& filter) {
    const std::size_t slot = request_.slot_of(filter.name);
    const std::string reason = outside(filter);
    for (const auto& [end, side] : {std::pair{filter.min, 1}, std::pair{filter.max, -1}}) {
      if (!end) continue;
      if (const double* number = std::get_if<double>(&*end)) {
        const std::vector<double>& values = column(slot).values;
        const double margin = slack(*number) + slack(slots_[slot].source.offset);
        for (std::size_t row = 0; row < values.size(); ++row) {
          if (!(side * (values[row] - *number) >= -margin)) rows_.drop(row, reason);
        }
        continue;
      }
      const std::string& text = std::get<std::string>(*end);
      const std::optional<Moment> bound = read_iso(text);
      if (!bound)
        throw InputError(
            fmt::format("'{}' is neither a number nor a date such as 2024-03-01", excerpt(text)));
      const std::vector<Moment>& all = moments(slot);
      for (std::size_t row = 0; row < all.size(); ++row) {
        if (all[row].kind == Moment::Kind::none ||
            side * (all[row].microseconds - bound->microseconds) < 0)
          rows_.drop(row, reason);
        if (all[row].kind == Moment::Kind::none || all[row].kind == bound->kind) continue;
        rows_.fail(row, fmt::format("'{}' cannot be compared with {}; give both a date, and both "
                                    "or neither a time zone",
                                    excerpt(rows_.columns[slot].cells[row]), excerpt(text)));
      }
    }
  }

  /// Drops the rows that have none of these.
  void drop_without(const std::vector<std::size_t>& slots, const std::string& reason) {
    for (const std::size_t slot : slots) column(slot);
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) {
      const auto is_empty = [&](std::size_t slot) {
        return std::isnan(columns_[slot].values[row]);
      };
      if (std::ranges::all_of(slots, is_empty)) rows_.drop(row, reason);
    }
  }

  /// A clock that runs past midnight would put the next day's readings before the first's.
  void refuse_midnight(std::size_t slot) const {
    constexpr std::int64_t half_a_day = 43'200'000'000;
    const std::vector<Moment>& all = moments_[slot];
    std::vector<std::size_t> series = present(Role::coordinate);
    for (const std::size_t label : present(Role::label)) series.push_back(label);
    std::optional<std::size_t> before;
    for (std::size_t row = 0; row < all.size(); ++row) {
      if (!rows_.kept[row] || all[row].kind != Moment::Kind::clock) continue;
      const std::size_t last = std::exchange(before, row).value_or(row);
      if (all[last].microseconds - all[row].microseconds < half_a_day ||
          all[last].microseconds > 2 * half_a_day)
        continue;
      // Another series may start at any time, but one that goes back to before the first has passed
      // midnight.
      const auto is_same = [&](std::size_t other) {
        return other == slot || rows_.columns[other].cells[row] == rows_.columns[other].cells[last];
      };
      const bool is_other_label = !present(Role::label).empty() && !is_same(series.back());
      const bool is_early =
          all[row].microseconds < all[first_cell(slot).value_or(row)].microseconds;
      if (is_other_label || !(is_early || std::ranges::all_of(series, is_same))) continue;
      rows_.fail(row,
                 "the clock goes back, as if past midnight; give the dates too, or sort the rows "
                 "if they are of one day");
    }
  }

  template <class Value>
  [[nodiscard]] std::vector<Value> only_kept(std::vector<Value> values) const {
    if (rows_.skipped.empty()) return values;
    std::size_t count = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (rows_.kept[row]) values[count++] = values[row];
    }
    values.resize(count);
    return values;
  }

  void take_labels(const Rows::Column& column) {
    for (std::size_t row = 0; row < column.cells.size(); ++row) {
      if (!rows_.kept[row]) continue;
      const std::string_view label = column.cells[row];
      if (label.empty()) rows_.fail(row, "the row has nothing in the column " + column.name);
      const bool is_new = table_.labels.empty() || table_.labels.back() != label;
      if (is_new && valid_utf8(label) != label)
        rows_.fail(row,
                   fmt::format("'{}' is not UTF-8 text; save the file as UTF-8", excerpt(label)));
      table_.labels.emplace_back(label);
    }
  }

  Table::Column take(std::size_t slot) {
    Table::Column result = std::move(column(slot));
    if (slots_[slot].role == Role::quantity && !options_.missing) {
      // Tables that may hold limits are readings. A fit names one absurd reading; several hide each
      // other.
      refuse_codes(rows_, rows_.columns[slot], raw_[slot].empty() ? result.values : raw_[slot],
                   options_.limits ? 1 : 0);
    }
    result.values = only_kept(std::move(result.values));
    result.censoring = only_kept(std::move(result.censoring));
    if (!result.unit.empty() && moments_[slot].empty())
      note(fmt::format("{} is in {}; no unit is converted", result.name, result.unit));
    const auto gaps =
        std::ranges::count_if(result.values, [](double value) { return std::isnan(value); });
    if (gaps > 0 && slots_[slot].role == Role::quantity)
      note(fmt::format("{} of the rows that are used have no {}", gaps, result.name));
    return result;
  }

  const Request& request_;
  const std::vector<Request::Slot>& slots_ = request_.slots;
  const TableOptions& options_;
  const Layout layout_;
  Rows rows_;
  Table table_;
  NumberReader numbers_{rows_, layout_.delimiter};
  /// By slot, each read when it is first needed. A scaled column also keeps the file's numbers.
  std::vector<Table::Column> columns_{slots_.size()};
  std::vector<std::vector<double>> raw_{slots_.size()};
  std::vector<std::vector<Moment>> moments_{slots_.size()};
};

}  // namespace
}  // namespace io

Table read_table(const std::filesystem::path& path, const std::vector<std::string>& coordinates,
                 const std::vector<std::string>& quantities, const TableOptions& options) {
  const std::string text = io::read_text(path, io::largest_table);
  const io::Request request(coordinates, quantities, options);
  return io::TableReader(path, text, request, options).read();
}

std::optional<Calendar::Date> earliest_date(const std::filesystem::path& path,
                                            const std::vector<std::string>& coordinates,
                                            const TableOptions& options) {
  constexpr std::size_t telling_rows = 100;
  const std::string text = io::read_text(path, io::largest_table);
  const io::Request request(coordinates, {}, options);
  if (io::TableReader(path, text, request, options, telling_rows).is_undated()) return std::nullopt;
  return io::TableReader(path, text, request, options).earliest();
}

}  // namespace jetpinn
