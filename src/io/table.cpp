#include "jetpinn/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "io/file.hpp"
#include "io/table_header.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn {
namespace io {
namespace {

constexpr std::uintmax_t largest_table = 256 << 20;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

class TableReader {
 public:
  /// The header has cells for the `wanted` names, then for the extra numbers and the label.
  TableReader(Table& table, const Header& header, const std::vector<std::string>& wanted,
              const Table::Extras& extras)
      : table_(table),
        header_(header),
        takes_limits_(extras.limits),
        label_cell_(extras.label.empty() ? -1 : header.cells.back()) {
    for (std::size_t i = 0; i < wanted.size() + extras.numbers.size(); ++i) {
      if (header.cells[i] < 0) continue;
      sources_.push_back({static_cast<std::size_t>(header.cells[i])});
      table.columns.push_back({i < wanted.size() ? wanted[i] : extras.numbers[i - wanted.size()],
                               std::string(header.units[header.cells[i]]),
                               {}});
      if (i < wanted.size()) ++first_extra_;
    }
  }

  void read() {
    for (Lines lines = header_.line; lines.advance();) {
      line_ = lines.number();
      if (is_comment(lines.text()) || lines.text() == header_.line.text()) continue;
      split(lines.text(), header_.delimiter, cells_);
      const auto is_blank = [](std::string_view cell) { return cell.empty(); };
      if (std::all_of(cells_.begin(), cells_.end(), is_blank) || read_units()) continue;
      check_width();
      read_row();
    }
    if (table_.lines.empty()) throw InputError(table_.path.string() + " has no readings");
    settle_doubts();
    count_days();
    take_notes();
    table_.extras.assign(table_.columns.begin() + first_extra_, table_.columns.end());
    table_.columns.resize(first_extra_);
  }

 private:
  struct Source {
    std::size_t cell = 0;
    bool has_dates = false;
    bool has_numbers = false;
    /// Of the latest cell.
    Censoring censoring = Censoring::none;
  };
  /// A cell such as 1,234, which only the rest of the file can explain.
  struct Doubt {
    std::size_t column = 0;
    std::size_t row = 0;
    std::string_view text;
  };

  template <class... Values>
  [[noreturn]] void fail(const char* message, const Values&... values) const {
    throw InputError(fmt::format("{}:{}: {}", table_.path.string(), line_,
                                 fmt::format(fmt::runtime(message), values...)));
  }

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return sources_[column].cell < cells_.size() ? cells_[sources_[column].cell] : "";
  }

  /// A row without digits right under the header holds units, or is a rule.
  bool read_units() {
    if (line_ > header_.line.number() + 2 || !table_.lines.empty()) return false;
    bool any = false;
    for (std::size_t c = 0; c < sources_.size(); ++c) {
      const std::string_view text = cell(c);
      const std::size_t digit = text.find_first_of("0123456789");
      const bool numeric = digit != npos && text.find_first_not_of("+-.,") == digit;
      if ((numeric && text.substr(0, 2) != "1/") || lower_case(text).find("inf") <= 1) return false;
      any = any || !is_missing(text);
    }
    for (std::size_t c = 0; any && c < sources_.size(); ++c) {
      const Heading heading = parse_heading(cell(c));
      if (cell(c).find_first_not_of("-=") == npos) continue;
      table_.columns[c].unit = heading.name.empty() ? heading.unit : cell(c);
    }
    return any;
  }

  void check_width() {
    const std::size_t width = header_.names.size();
    while (cells_.size() > width && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == width || (cells_.size() < width && header_.delimiter != ' ')) return;
    fail("the row has {} cells, but the header names {}{}", cells_.size(), width,
         header_.delimiter == ',' ? "; with decimal commas, separate the columns by semicolons"
                                  : "");
  }

  void read_row() {
    const std::size_t doubts_before = doubts_.size();
    row_.clear();
    for (std::size_t c = 0; c < sources_.size(); ++c) row_.push_back(read_cell(c));
    const auto is_nan = [](double value) { return std::isnan(value); };
    const auto quantities = row_.begin() + table_.coordinate_count;
    const auto extras = row_.begin() + first_extra_;
    if (std::any_of(row_.begin(), quantities, is_nan) ||
        (quantities != extras && std::all_of(quantities, extras, is_nan))) {
      ++skipped_rows_;
      doubts_.resize(doubts_before);
      return;
    }
    skipped_cells_ += std::count_if(quantities, extras, is_nan);
    for (std::size_t c = 0; c < row_.size(); ++c) {
      Table::Column& column = table_.columns[c];
      column.values.push_back(row_[c]);
      if (sources_[c].censoring == Censoring::none && column.censoring.empty()) continue;
      column.censoring.resize(column.values.size());
      column.censoring.back() = sources_[c].censoring;
    }
    table_.lines.push_back(line_);
    if (label_cell_ < 0) return;
    if (label_cell_ >= static_cast<int>(cells_.size()) || cells_[label_cell_].empty())
      fail("the row has nothing in the column {}", header_.names[label_cell_]);
    table_.labels.emplace_back(cells_[label_cell_]);
  }

  /// The cell, without any sign that makes it a limit.
  std::string_view take_limit(std::size_t column) {
    const std::string_view text = cell(column);
    sources_[column].censoring = Censoring::none;
    const auto position = static_cast<int>(column);
    if (!takes_limits_ || position < table_.coordinate_count || position >= first_extra_)
      return text;
    for (const std::string_view sign : {"<=", "<", "≤", ">=", ">", "≥"}) {
      if (text.substr(0, sign.size()) != sign || is_missing(trim(text.substr(sign.size()))))
        continue;
      sources_[column].censoring =
          sign[0] == '<' || sign == "≤" ? Censoring::below : Censoring::above;
      return trim(text.substr(sign.size()));
    }
    return text;
  }

  double read_cell(std::size_t column) {
    const std::string_view text = take_limit(column);
    const std::string& name = table_.columns[column].name;
    Source& source = sources_[column];
    const auto [with_point, with_comma] = parse_number(text);
    std::optional<double> value = with_point ? with_point : with_comma;
    source.has_numbers |= value.has_value();
    if (!value) {
      if (is_missing(text)) return missing;
      if (static_cast<int>(column) < table_.coordinate_count) value = parse_date(text);
      if (!value)
        fail("'{}' in column {} is not a finite number", cell(column).substr(0, 40), name);
      source.has_dates = true;
    }
    if (source.has_dates && source.has_numbers) fail("column {} mixes dates and numbers", name);
    uses_point_ |= with_point && !with_comma;
    uses_comma_ |= with_comma && !with_point;
    if (with_point && with_comma && with_point != with_comma) {
      doubts_.push_back({column, table_.lines.size(), text});
    }
    return *value;
  }

  void settle_doubts() {
    for (const Doubt& doubt : doubts_) {
      const bool plain = doubt.text.find(',') == npos && !uses_comma_ && header_.delimiter != ';';
      if (plain || (uses_point_ && !uses_comma_)) continue;
      const Number number = parse_number(doubt.text);
      line_ = table_.lines[doubt.row];
      if (uses_point_ || !uses_comma_) {
        fail("'{}' could be {} or {}; write the numbers with decimal points and no separators",
             doubt.text, number.with_point.value_or(0), number.with_comma.value_or(0));
      }
      table_.columns[doubt.column].values[doubt.row] = number.with_comma.value_or(missing);
    }
  }

  void count_days() {
    for (std::size_t c = 0; c < sources_.size(); ++c) {
      if (!sources_[c].has_dates) continue;
      Table::Column& column = table_.columns[c];
      const auto earliest = std::min_element(column.values.begin(), column.values.end());
      column.unit = fmt::format("days since the earliest date, on line {}",
                                table_.lines[earliest - column.values.begin()]);
      const double origin = *earliest;
      for (double& value : column.values) value = (value - origin) / 86400;
    }
  }

  void take_notes() {
    const std::string file = table_.path.filename().string();
    for (const Table::Column& column : table_.columns) {
      if (column.unit.empty()) continue;
      table_.notes.push_back(
          fmt::format("{}: {} is in {}; no unit is converted.", file, column.name, column.unit));
    }
    if (skipped_rows_ + skipped_cells_ == 0) return;
    table_.notes.push_back(
        fmt::format("{}: skipped {} row(s) and {} further cell(s) that were empty or NaN.", file,
                    skipped_rows_, skipped_cells_));
  }

  Table& table_;
  const Header& header_;
  bool takes_limits_;
  int label_cell_;
  int first_extra_ = 0;
  std::vector<Source> sources_;
  std::vector<std::string_view> cells_;
  std::vector<double> row_;
  std::vector<Doubt> doubts_;
  std::size_t line_ = 0;
  std::ptrdiff_t skipped_rows_ = 0;
  std::ptrdiff_t skipped_cells_ = 0;
  bool uses_point_ = false;
  bool uses_comma_ = false;
};

}  // namespace
}  // namespace io

Table read_table(const std::filesystem::path& path, const std::vector<std::string>& coordinates,
                 const std::vector<std::string>& quantities, const Table::Extras& extras) {
  const std::string text = io::read_text(path, io::largest_table);
  std::vector<std::string> wanted = coordinates;
  wanted.insert(wanted.end(), quantities.begin(), quantities.end());
  std::vector<std::string> more = extras.numbers;
  if (!extras.label.empty()) more.push_back(extras.label);
  const io::Header header = io::find_header(text, path.string(), wanted, coordinates.size(), more);
  Table table{path, {}, static_cast<int>(coordinates.size()), {}, {}};
  io::TableReader(table, header, wanted, extras).read();
  return table;
}

const Table::Column* Table::extra(const std::string& name) const {
  const auto found = std::find_if(extras.begin(), extras.end(),
                                  [&](const Column& column) { return column.name == name; });
  return found == extras.end() ? nullptr : &*found;
}

Table Table::rows_labelled(const std::string& label) const {
  Table part = *this;
  if (labels.empty()) return part;
  const auto keep = [&](auto& values) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (labels[row] == label) values[kept++] = values[row];
    }
    values.resize(kept);
  };
  keep(part.lines);
  keep(part.labels);
  for (auto* list : {&part.columns, &part.extras}) {
    for (Column& column : *list) {
      keep(column.values);
      keep(column.censoring);
    }
  }
  return part;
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
    std::string extent;
    for (const Range& range : domain.ranges) {
      extent += fmt::format("{}{} from {} to {}", extent.empty() ? "" : ", ", range.name,
                            range.lower, range.upper);
    }
    throw InputError(fmt::format("{}:{}: {} lies outside the domain ({})", path.string(),
                                 lines[row], domain.describe(point), extent));
  }
  return result;
}

Readings Table::readings(const Domain& domain) const {
  Readings result{points(domain), {}};
  result.details.lines = lines;
  const bool has_limits = std::any_of(columns.begin(), columns.end(), [](const Column& column) {
    return !column.censoring.empty();
  });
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
