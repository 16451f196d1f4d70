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
  TableReader(Table& table, const Header& header, const std::vector<std::string>& wanted)
      : table_(table), header_(header) {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (header.cells[i] < 0) continue;
      sources_.push_back({static_cast<std::size_t>(header.cells[i])});
      table.columns.push_back({wanted[i], std::string(header.units[header.cells[i]]), {}});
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
  }

 private:
  struct Source {
    std::size_t cell = 0;
    bool has_dates = false;
    bool has_numbers = false;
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
    if (std::any_of(row_.begin(), quantities, is_nan) ||
        (quantities != row_.end() && std::all_of(quantities, row_.end(), is_nan))) {
      ++skipped_rows_;
      doubts_.resize(doubts_before);
      return;
    }
    skipped_cells_ += std::count_if(quantities, row_.end(), is_nan);
    for (std::size_t c = 0; c < row_.size(); ++c) table_.columns[c].values.push_back(row_[c]);
    table_.lines.push_back(line_);
  }

  double read_cell(std::size_t column) {
    const std::string_view text = cell(column);
    const std::string& name = table_.columns[column].name;
    Source& source = sources_[column];
    const auto [with_point, with_comma] = parse_number(text);
    std::optional<double> value = with_point ? with_point : with_comma;
    source.has_numbers |= value.has_value();
    if (!value) {
      if (is_missing(text)) return missing;
      if (static_cast<int>(column) < table_.coordinate_count) value = parse_date(text);
      if (!value) fail("'{}' in column {} is not a finite number", text.substr(0, 40), name);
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
                 const std::vector<std::string>& quantities) {
  const std::string text = io::read_text(path, io::largest_table);
  std::vector<std::string> wanted = coordinates;
  wanted.insert(wanted.end(), quantities.begin(), quantities.end());
  const io::Header header = io::find_header(text, path.string(), wanted, coordinates.size());
  Table table{path, {}, static_cast<int>(coordinates.size()), {}, {}};
  io::TableReader(table, header, wanted).read();
  return table;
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
  for (std::size_t row = 0; row < lines.size(); ++row) {
    for (std::size_t c = coordinate_count; c < columns.size(); ++c) {
      result.values.push_back(columns[c].values[row]);
    }
  }
  return result;
}

}  // namespace jetpinn
