#include "io/table_columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::io {
namespace {

/// Takes off any sign that makes the cell a limit.
Censoring take_limit(std::string_view& cell) {
  if (cell.empty() || (cell.front() >= '+' && cell.front() <= '9')) return Censoring::none;
  for (const std::string_view sign : {"<=", "<", "≤", ">=", ">", "≥"}) {
    if (!cell.starts_with(sign) || is_missing(trim(cell.substr(sign.size())))) continue;
    cell = trim(cell.substr(sign.size()));
    return sign[0] == '<' || sign == "≤" ? Censoring::below : Censoring::above;
  }
  return Censoring::none;
}

constexpr double least_overflow_code = 1e30;

bool is_usual_code(double value) {
  constexpr std::array codes{999.0,  999.25,  999.9,   999.99,  6999.0,  7999.0,  9999.0,
                             9999.9, 32767.0, 32768.0, 65535.0, 99999.0, 999999.0};
  const double size = std::abs(value);
  return size >= codes.front() && std::ranges::binary_search(codes, size);
}

/// A column's moments in one spelling, up to the first kept row that it does not fit.
struct Attempt {
  std::string format;
  std::vector<Moment> moments{};
};

class MomentColumn {
 public:
  MomentColumn(const Rows& rows, const Rows::Column& column, const Rows::Column* clock)
      : rows_(rows), column_(column), clock_(clock) {}

  std::vector<Moment> read(const std::string& stated) {
    Attempt best;
    for (const std::string& format : stated.empty() ? common_spellings() : std::vector{stated}) {
      Attempt next = attempt(format);
      if (is_whole(best) && is_whole(next)) refuse_if_different(best, next);
      if (next.moments.size() > best.moments.size()) best = std::move(next);
    }
    if (is_whole(best)) return std::move(best.moments);
    const std::size_t row = best.moments.size();
    rows_.fail(
        row,
        fmt::format("'{}' in column {} is {}", excerpt(text(row)), column_.name,
                    !stated.empty()
                        ? fmt::format("no date as date_format = \"{}\" spells it", excerpt(stated))
                    : has_any(best) ? "no date or time, or is spelt unlike those above it"
                                    : "neither a finite number nor a date in a common spelling; "
                                      "for a date, set date_format = \"%d/%m/%y\" or the like"));
  }

 private:
  std::string_view text(std::size_t row) {
    if (clock_ == nullptr) return column_.cells[row];
    if (is_missing(column_.cells[row]) || is_missing(clock_->cells[row])) return {};
    return joined_.assign(column_.cells[row]).append(" ").append(clock_->cells[row]);
  }

  [[nodiscard]] bool is_whole(const Attempt& attempt) const {
    return attempt.moments.size() == rows_.lines.size();
  }

  static bool has_any(const Attempt& attempt) {
    return std::ranges::any_of(attempt.moments,
                               [](Moment moment) { return moment.kind != Moment::Kind::none; });
  }

  Attempt attempt(const std::string& format) {
    Attempt result{format};
    MomentReader reader(format);
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) {
      const std::string_view cell = text(row);
      const std::optional<Moment> moment = reader.read(cell);
      if (!moment && rows_.kept[row] && !is_missing(cell)) break;
      result.moments.push_back(moment.value_or(Moment()));
    }
    return result;
  }

  /// Of two spellings that fit every kept row, the one that fits more of the others is right.
  void refuse_if_different(Attempt& best, Attempt& next) {
    const auto gaps = [](const Attempt& attempt) {
      return std::ranges::count(attempt.moments, Moment());
    };
    if (gaps(next) < gaps(best)) std::swap(best, next);
    if (gaps(next) > gaps(best) || best.moments == next.moments) return;
    const std::size_t row =
        std::mismatch(best.moments.begin(), best.moments.end(), next.moments.begin()).first -
        best.moments.begin();
    rows_.fail(
        row,
        fmt::format("'{}' in column {} can be read in two ways; set date_format = \"{}\" or \"{}\"",
                    excerpt(text(row)), column_.name, best.format, next.format));
  }

  const Rows& rows_;
  const Rows::Column& column_;
  const Rows::Column* clock_;
  std::string joined_;
};

}  // namespace

NumberReader::NumberReader(const Rows& rows, char delimiter)
    : rows_(rows),
      uses_comma_(shows_decimal(',')),
      may_group_by_points_(uses_comma_ || delimiter == ';') {}

bool NumberReader::shows_decimal(char mark) const {
  for (const Rows::Column& column : rows_.columns) {
    for (std::string_view cell : column.cells) {
      if (!std::ranges::contains(cell, mark)) continue;
      take_limit(cell);
      const auto [with_point, with_comma] = parse_number(cell);
      if (mark == '.' ? with_point && !with_comma : with_comma && !with_point) return true;
    }
  }
  return false;
}

std::optional<double> NumberReader::read(std::string_view cell, std::size_t row) {
  if (!may_group_by_points_) {
    if (const std::optional<double> value = plain_number(cell)) return value;
  }
  const auto [with_point, with_comma] = parse_number(cell);
  if (!with_point || !with_comma || with_point == with_comma)
    return with_point ? with_point : with_comma;
  if (!may_group_by_points_ && !cell.contains(',')) return with_point;
  if (!uses_point_) uses_point_ = shows_decimal('.');
  if (*uses_point_ != uses_comma_) return uses_comma_ ? with_comma : with_point;
  if (!rows_.kept[row]) return std::nullopt;
  rows_.fail(
      row,
      fmt::format("'{}' could be {} or {}; write the numbers with decimal points and no separators",
                  excerpt(cell), *with_point, *with_comma));
}

Table::Column NumberReader::read(const Rows::Column& column, bool limits) {
  Table::Column result{{}, column.unit, std::vector<double>(column.cells.size(), NAN)};
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    if (!rows_.kept[row]) continue;
    std::string_view cell = column.cells[row];
    if (const Censoring censoring = limits ? take_limit(cell) : Censoring::none;
        censoring != Censoring::none) {
      result.censoring.resize(column.cells.size());
      result.censoring[row] = censoring;
    }
    if (const std::optional<double> value = read(cell, row)) {
      result.values[row] = *value;
    } else if (!is_missing(cell)) {
      rows_.fail(row, fmt::format("'{}' in column {} is not a finite number",
                                  excerpt(column.cells[row]), column.name));
    }
  }
  return result;
}

void refuse_codes(const Rows& rows, const Rows::Column& column, const std::vector<double>& values,
                  int allowed) {
  // A usual code stands off by this many times the others' range, and an overflow by this factor.
  constexpr double least_gap = 3;
  constexpr double least_ratio = 1e10;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double least_overflow = HUGE_VAL;
  std::vector<std::size_t> suspects;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double value = values[row];
    if (!rows.kept[row] || std::isnan(value)) continue;
    const bool overflows = std::abs(value) >= least_overflow_code;
    if (overflows) least_overflow = std::min(least_overflow, std::abs(value));
    if (overflows || is_usual_code(value)) {
      suspects.push_back(row);
    } else {
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
  }
  if (!(lowest < highest)) return;
  for (const std::size_t row : suspects) {
    const double value = values[row];
    const bool stands_off =
        is_usual_code(value)
            ? std::max(lowest - value, value - highest) > least_gap * (highest - lowest)
            : least_overflow > least_ratio * std::max(-lowest, highest);
    if (!stands_off) continue;
    if (is_usual_code(value) && allowed > 0) {
      --allowed;
      continue;
    }
    rows.fail(row, fmt::format("{0} in column {1} looks like a code for no reading; set missing = "
                               "{0} to skip such cells, or missing = [] if it is a reading",
                               value, column.name));
  }
}

std::vector<Moment> read_moments(const Rows& rows, const Rows::Column& column,
                                 const Rows::Column* clock, const std::string& format,
                                 std::optional<double> utc_offset) {
  constexpr double microseconds_per_hour = 3.6e9;
  if (!(std::abs(utc_offset.value_or(0)) <= 24))
    throw InputError("utc_offset is in hours, from -24 to 24");
  std::vector<Moment> moments = MomentColumn(rows, column, clock).read(format);
  std::optional<std::size_t> first;
  for (std::size_t row = 0; row < moments.size(); ++row) {
    Moment& moment = moments[row];
    if (moment.kind == Moment::Kind::none) continue;
    if (moment.kind == Moment::Kind::local && utc_offset)
      moment = {moment.microseconds - std::llround(*utc_offset * microseconds_per_hour),
                Moment::Kind::utc};
    if (!first) first = row;
    if (moment.kind == moments[*first].kind) continue;
    rows.fail(row, fmt::format("column {} mixes dates with and without a time zone (see line {}); "
                               "give the missing offset in hours, as utc_offset = 1",
                               column.name, rows.lines[*first]));
  }
  return moments;
}

}  // namespace jetpinn::io
