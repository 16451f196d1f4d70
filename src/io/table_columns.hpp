#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/dates.hpp"
#include "io/table_rows.hpp"
#include "jetpinn/table.hpp"

// What a column's cells say. One cell may be open to two readings, so each is read in the light of
// the others. Only the cells of kept rows are ever refused.
namespace jetpinn::io {

class NumberReader {
 public:
  NumberReader(const Rows& rows, char delimiter);

  /// Nothing if the cell is no number. Throws `InputError` if it could be two, as 1,234 can.
  std::optional<double> read(std::string_view cell, std::size_t row);
  /// NaN marks a missing value. With `limits`, a cell may be such as <0.1.
  Table::Column read(const Rows::Column& column, bool limits);

 private:
  /// Whether some cell can be read only with this mark before its fraction.
  [[nodiscard]] bool shows_decimal(char mark) const;

  const Rows& rows_;
  bool uses_comma_;
  /// Whether 1.234 may be a whole number.
  bool may_group_by_points_;
  std::optional<bool> uses_point_;
};

/// Instruments write a code such as -9999 or 9.9e37 for no reading. Throws `InputError` if one
/// stands far from the column's other values, except for the first `allowed` that are no overflow.
void refuse_codes(const Rows& rows, const Rows::Column& column, const std::vector<double>& values,
                  int allowed);

/// A moment for each row; all that there are have one kind. Without a format, it takes the common
/// spelling that fits every cell, and throws `InputError` unless there is just one reading.
std::vector<Moment> read_moments(const Rows& rows, const Rows::Column& column,
                                 const Rows::Column* clock, const std::string& format,
                                 std::optional<double> utc_offset);

}  // namespace jetpinn::io
