#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "io/table_layout.hpp"

namespace jetpinn::io {

/// The wanted cells of a table's rows. Each line under the header that is not blank is here, or is
/// counted as skipped.
struct Rows {
  struct Column {
    /// For messages.
    std::string name;
    std::string unit{};
    /// Empty if the file lacks the column.
    std::vector<std::string_view> cells{};
  };
  struct Skipped {
    std::string reason;
    std::size_t first_line = 0;
    std::size_t count = 0;
  };

  std::string file;
  std::vector<Column> columns{};
  std::vector<std::size_t> lines{};
  /// False once a row is dropped.
  std::vector<bool> kept{};
  std::vector<Skipped> skipped{};
  /// All its cells, wanted or not.
  std::vector<std::string_view> first_row{};

  void skip(std::size_t line, std::string_view reason);
  void drop(std::size_t row, std::string_view reason);
  /// Such as "skipped 2 rows with no reading (from line 5), 1 row in a comment (line 9)".
  [[nodiscard]] std::string describe_skipped() const;
  [[noreturn]] void fail(std::size_t row, const std::string& message) const;
};

/// Throws `InputError` for a row that does not fit the layout.
Rows collect_rows(const Layout& layout, const std::string& file, const std::vector<Wanted>& wanted,
                  std::size_t most = std::numeric_limits<std::size_t>::max());

}  // namespace jetpinn::io
