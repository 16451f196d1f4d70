#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ctime>

namespace jetpinn::io {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view digits = "0123456789";

std::size_t end_of_quotes(std::string_view line, std::size_t open) {
  std::size_t close = line.find('"', open + 1);
  while (close != npos && line.substr(close, 2) == "\"\"") close = line.find('"', close + 2);
  return close;
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end || error != std::errc() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Reads `text` with `decimal` before the fraction and `group`, if at all, between thousands.
std::optional<double> read_as(std::string text, char decimal, char group) {
  const std::size_t first = text.find_first_not_of('-');
  const std::size_t end = std::min(text.find_first_of({decimal, 'e', 'E'}), text.size());
  if (text.find(group) != npos) {
    if (text.find(group, end) != npos || text[first] == '0' || (end - first) % 4 == 0) return {};
    for (std::size_t i = first; i < end; ++i) {
      if ((text[i] == group) != ((end - i) % 4 == 0)) return std::nullopt;
    }
    if (text.find_first_of("eE") != npos) return std::nullopt;
    text.erase(std::remove(text.begin(), text.end(), group), text.end());
  }
  std::replace(text.begin(), text.end(), decimal, '.');
  return plain_number(text);
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (std::size_t before = npos; before != text.size();) {
    before = text.size();
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    text = text.substr(0, text.find_last_not_of(blanks) + 1);
    if (text.substr(0, 2) == no_break_space) text.remove_prefix(2);
    if (text.size() >= 2 && text.substr(text.size() - 2) == no_break_space) text.remove_suffix(2);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

void split(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  const std::string_view separators = delimiter == ' ' ? blanks : std::string_view(&delimiter, 1);
  for (std::size_t from = 0; from <= line.size();) {
    const std::size_t start = line.find_first_not_of(delimiter == '\t' ? " " : blanks, from);
    if (delimiter == ' ' && start == npos) break;
    const std::size_t close =
        start != npos && line[start] == '"' ? end_of_quotes(line, start) : npos;
    const std::size_t to =
        std::min(line.find_first_of(separators, close != npos ? close : start), line.size());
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
  constexpr std::array<std::string_view, 9> words{"",     "nan",  "-nan", "na", "n/a",
                                                  "#n/a", "null", "none", "-"};
  return cell.size() <= 4 && std::find(words.begin(), words.end(), lower_case(cell)) != words.end();
}

Number parse_number(std::string_view cell) {
  const std::size_t point = cell.find('.');
  if (const std::optional<double> value = plain_number(cell)) {
    if (point == npos) return {value, value};
    if (cell.size() - point != 4) return {value, std::nullopt};
  }
  constexpr std::string_view minus_sign = "\xE2\x88\x92";
  std::string text(cell);
  for (std::size_t at = 0; (at = text.find(minus_sign, at)) != npos;) {
    text.replace(at, minus_sign.size(), "-");
  }
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.erase(0, 1);
  // Fortran writes 1.5D-3.
  std::replace_if(text.begin(), text.end(), [](char c) { return c == 'D' || c == 'd'; }, 'e');
  return {read_as(text, '.', ','), read_as(text, ',', '.')};
}

std::optional<double> parse_date(std::string_view cell) {
  if (cell.size() < 10 || cell.find_first_not_of(digits) != 4) return std::nullopt;
  const std::string text(cell);
  std::tm time{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &time);
  if (rest != nullptr && (*rest == 'T' || *rest == ' ')) rest = strptime(rest + 1, "%H:%M", &time);
  if (rest == nullptr) return std::nullopt;
  double seconds = 0;
  if (*rest == ':') {
    rest = std::from_chars(rest + 1, &text.back() + 1, seconds, std::chars_format::fixed).ptr;
  }
  std::tm zone{};
  if (*rest != '\0') rest = strptime(rest, "%z", &zone);
  const int day = time.tm_mday;
  const auto minute = static_cast<double>(timegm(&time) - zone.tm_gmtoff);
  const bool valid = rest != nullptr && *rest == '\0' && time.tm_mday == day;
  return valid && seconds >= 0 && seconds < 61 ? std::optional(minute + seconds) : std::nullopt;
}

}  // namespace jetpinn::io
