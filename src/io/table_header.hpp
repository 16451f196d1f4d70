#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace jetpinn::io {

/// The lines of a text, numbered from 1. A line break inside a quoted cell does not end a line.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  bool advance();
  [[nodiscard]] std::string_view text() const { return line_; }
  [[nodiscard]] std::size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::size_t number_ = 0;
  std::size_t next_number_ = 1;
};

bool is_comment(std::string_view line);

/// The row that names a table's columns.
struct Header {
  /// At the header row.
  Lines line{{}};
  char delimiter = ',';
  std::vector<std::string_view> names;
  std::vector<std::string_view> units;
  /// For each wanted name, its cell, or −1.
  std::vector<int> cells;
};

/// Finds the row, and the delimiter, that give the first `required` names and, if there are more,
/// one of the others. The cells of any `extra` names follow. Throws `InputError` if there is none.
Header find_header(std::string_view text, const std::string& file,
                   const std::vector<std::string>& wanted, std::size_t required,
                   const std::vector<std::string>& extra);

}  // namespace jetpinn::io
