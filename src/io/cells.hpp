#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The cells of a delimited line, and what one cell says.
namespace jetpinn::io {

inline constexpr std::size_t npos = std::string_view::npos;

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// With U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);
/// The start of a user's text, fit for a message.
std::string excerpt(std::string_view text);

/// Trimmed cells without their quotes. The delimiter ' ' stands for any run of blanks.
void split(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

/// A header cell such as "x (m)", "x [m]" or "x / m".
struct Heading {
  std::string_view name;
  std::string_view unit;
};
Heading parse_heading(std::string_view cell);

/// Empty, one of the usual words for a missing value, or a spreadsheet's error.
bool is_missing(std::string_view cell);

/// A number, under each of the two conventions in which it can be read.
struct Number {
  std::optional<double> with_point;
  std::optional<double> with_comma;
};
Number parse_number(std::string_view cell);

/// With a decimal point if any, and nothing else.
std::optional<double> plain_number(std::string_view text);

}  // namespace jetpinn::io
