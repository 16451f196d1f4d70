#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <boost/nowide/utf/convert.hpp>

namespace jetpinn::io {
namespace {

constexpr std::string_view blanks = " \t";

/// Neither a blank nor a quote, nor part of a no-break space.
bool is_ordinary(char c) {
  return c > '"' && c <= '~';
}

std::size_t end_of_quotes(std::string_view line, std::size_t open) {
  std::size_t close = line.find('"', open + 1);
  while (close != npos && line.substr(close, 2) == "\"\"") close = line.find('"', close + 2);
  return close;
}

/// Reads `text` with `decimal` before the fraction and `group`, if at all, between thousands.
std::optional<double> read_as(std::string text, char decimal, char group) {
  const std::size_t first = text.find_first_not_of('-');
  const std::size_t end = std::min(text.find_first_of({decimal, 'e', 'E'}), text.size());
  if (text.contains(group)) {
    if (text.find(group, end) != npos || text[first] == '0' || (end - first) % 4 == 0) return {};
    for (std::size_t i = first; i < end; ++i) {
      if ((text[i] == group) != ((end - i) % 4 == 0)) return std::nullopt;
    }
    if (text.find_first_of("eE") != npos) return std::nullopt;
    std::erase(text, group);
  }
  std::ranges::replace(text, decimal, '.');
  return plain_number(text);
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  if (text.empty() || (is_ordinary(text.front()) && is_ordinary(text.back()))) return text;
  for (std::size_t before = npos; before != text.size();) {
    before = text.size();
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    text = text.substr(0, text.find_last_not_of(blanks) + 1);
    if (text.starts_with(no_break_space)) text.remove_prefix(2);
    if (text.ends_with(no_break_space)) text.remove_suffix(2);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string valid_utf8(std::string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return valid_utf8(text.substr(0, longest));
}

void split(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t from = 0; from <= line.size();) {
    const std::size_t start = from < line.size() && is_ordinary(line[from])
                                  ? from
                                  : line.find_first_not_of(delimiter == '\t' ? " " : blanks, from);
    if (delimiter == ' ' && start == npos) break;
    const std::size_t close =
        start != npos && line[start] == '"' ? end_of_quotes(line, start) : npos;
    const auto ends_cell = [=](char c) {
      return c == delimiter || (c == '\t' && delimiter == ' ');
    };
    std::size_t to = std::min(close != npos ? close : start, line.size());
    while (to < line.size() && !ends_cell(line[to])) ++to;
    std::string_view cell = trim(line.substr(from, to - from));
    if (close != npos && cell.size() == close - start + 1)
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    from = to + 1;
  }
}

Heading parse_heading(std::string_view cell) {
  const std::size_t open = cell.find_first_of("([");
  if (open != npos && (cell.back() == ')' || cell.back() == ']')) {
    return {trim(cell.substr(0, open)), trim(cell.substr(open + 1, cell.size() - open - 2))};
  }
  const std::size_t slash = cell.find(" / ");
  if (slash == npos) return {cell, {}};
  return {trim(cell.substr(0, slash)), trim(cell.substr(slash + 3))};
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 13> words{
      "", "nan", "-nan", "na", "n/a", "#n/a", "#nv", "null", "none", ".", "-", "--", "---"};
  if (cell.size() > 4) {
    return cell.front() == '#' && (cell.back() == '!' || cell.back() == '?') && !cell.contains(' ');
  }
  return std::ranges::contains(words, lower_case(cell));
}

Number parse_number(std::string_view cell) {
  const std::size_t point = cell.find('.');
  if (const std::optional<double> value = plain_number(cell)) {
    if (point == npos) return {value, value};
    if (cell.size() - point != 4) return {value, std::nullopt};
  }
  constexpr std::size_t longest = 400;
  if (cell.size() > longest || cell.find_first_of("0123456789") == npos) return {};
  std::string text(cell);
  // Thousands may also be set off by a no-break or thin space, or by an apostrophe.
  if (std::ranges::any_of(text, [](char c) { return !is_ordinary(c); })) {
    boost::replace_all(text, "\u2212", "-");
    for (const char* mark : {"\u00A0", "\u202F", "\u2009", "\u2019"})
      boost::replace_all(text, mark, "'");
  }
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.erase(0, 1);
  // Fortran writes 1.5D-3.
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  const bool spaced = text.find('\'') != npos;
  return {read_as(text, '.', spaced ? '\'' : ','), read_as(text, ',', spaced ? '\'' : '.')};
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (stop != text.data() + text.size() || error != std::errc() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

}  // namespace jetpinn::io
