#pragma once

#include <cstddef>
#include <string_view>

namespace jetpinn::io {

/// The lines of a text, numbered from 1. A line break inside a quoted cell does not end a line.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  bool advance();
  [[nodiscard]] std::string_view text() const { return line_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] bool has_break() const { return next_number_ > number_ + 1; }

 private:
  std::string_view rest_;
  std::string_view line_;
  std::size_t number_ = 0;
  std::size_t next_number_ = 1;
};

inline constexpr std::string_view comment_marks = "#%!/";

/// Whether it starts with a mark that is no part of a spreadsheet's error.
bool is_comment(std::string_view line);
std::string_view without_marks(std::string_view line);

}  // namespace jetpinn::io
