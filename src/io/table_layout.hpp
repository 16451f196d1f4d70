#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/lines.hpp"
#include "jetpinn/table.hpp"

// Where a file's table starts, how its cells are separated, and which hold what.
namespace jetpinn::io {

struct Wanted {
  enum class Need : std::uint8_t {
    coordinate,  ///< its cells tell the rows of readings from other lines
    required,
    one_of,  ///< the file needs at least one of these
    optional,
  };

  ColumnId id;
  Need need = Need::required;
};

struct Layout {
  /// The rows follow this line.
  Lines above{{}};
  /// Whether that line names the columns. Else the names are empty.
  bool has_header = false;
  char delimiter = ',';
  /// One of each for every column of the file.
  std::vector<std::string> headings{};
  std::vector<std::string> names{};
  std::vector<std::string> units{};
  /// For each wanted column, its cell, or −1.
  std::vector<int> cells{};
};

/// Throws `InputError` if the file lacks a needed column, or leaves open which one is meant.
Layout find_layout(std::string_view text, const std::string& file,
                   const std::vector<Wanted>& wanted);

/// Between blanks, a vector such as (0.1 9.9 0) gives a cell for each component.
void split_row(std::string_view line, char delimiter, std::vector<std::string_view>& cells);
/// A number, or what looks like a date or a clock time.
bool is_value(std::string_view cell);

/// For messages: 'name', or number 3.
std::string describe(const ColumnId& id);
/// Likewise: "its columns are 't', 'u'".
std::string list_columns(const std::vector<std::string>& headings);

}  // namespace jetpinn::io
