#include "io/table_header.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "io/cells.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::io {
namespace {

constexpr std::string_view comment_marks = "#%!/";
constexpr int ambiguous = -2;

/// An exact match, or else one in another case that is no other wanted name: t and T can both be.
int find_name(const std::vector<std::string_view>& names, const std::string& name,
              const std::vector<std::string>& wanted) {
  for (const bool exact : {true, false}) {
    const auto matches = [&](std::string_view cell) {
      return exact ? cell == name
                   : lower_case(cell) == lower_case(name) &&
                         std::find(wanted.begin(), wanted.end(), cell) == wanted.end();
    };
    const auto count = std::count_if(names.begin(), names.end(), matches);
    if (count > 1) return ambiguous;
    if (count == 1)
      return static_cast<int>(std::find_if(names.begin(), names.end(), matches) - names.begin());
  }
  return -1;
}

Header read_as_header(const Lines& line, char delimiter, const std::vector<std::string>& wanted) {
  std::string_view text = line.text();
  if (is_comment(text)) {
    text = trim(text);
    text.remove_prefix(std::min(text.find_first_not_of(comment_marks), text.size()));
  }
  std::vector<std::string_view> cells;
  split(text, delimiter, cells);
  Header header{line, delimiter, {}, {}, {}};
  for (const std::string_view cell : cells) {
    const bool wanted_whole = std::find(wanted.begin(), wanted.end(), cell) != wanted.end();
    const Heading heading = wanted_whole ? Heading{cell, {}} : parse_heading(cell);
    if (delimiter == ' ' && heading.name.empty() && !header.names.empty()) {
      header.units.back() = heading.unit;
      continue;
    }
    header.names.push_back(heading.name);
    header.units.push_back(heading.unit);
  }
  for (const std::string& name : wanted)
    header.cells.push_back(find_name(header.names, name, wanted));
  return header;
}

bool is_complete(const Header& header, std::size_t required) {
  const auto others = header.cells.begin() + static_cast<std::ptrdiff_t>(required);
  return std::find(header.cells.begin(), others, -1) == others &&
         (others == header.cells.end() ||
          std::any_of(others, header.cells.end(), [](int cell) { return cell != -1; }));
}

bool starts_the_data(const Header& header, std::string_view line) {
  std::vector<std::string_view> cells;
  split(line, header.delimiter, cells);
  return !is_comment(line) && std::any_of(cells.begin(), cells.end(), [](std::string_view cell) {
    const Number number = parse_number(cell);
    return number.with_point || number.with_comma || parse_date(cell);
  });
}

/// Prose may mention the names too, so a delimited row beats a spaced one, and that a comment.
int credibility(const Header& header) {
  return (is_comment(header.line.text()) ? 0 : 2) + (header.delimiter == ' ' ? 0 : 1);
}

[[noreturn]] void fail_without_header(std::string_view text, const std::string& file,
                                      const std::vector<std::string>& wanted,
                                      std::size_t required) {
  const auto others = wanted.begin() + static_cast<std::ptrdiff_t>(required);
  std::string names = fmt::format("{}", fmt::join(wanted.begin(), others, ", "));
  if (others != wanted.end()) {
    names += fmt::format(" and {}{}", others + 1 == wanted.end() ? "" : "one of ",
                         fmt::join(others, wanted.end(), ", "));
  }
  for (Lines lines(text); lines.advance();) {
    if (trim(lines.text()).empty()) continue;
    throw InputError(
        fmt::format("{}:{}: no header row names the columns {}; the file starts with '{}'", file,
                    lines.number(), names, lines.text().substr(0, 80)));
  }
  throw InputError(fmt::format("{} is empty; it needs the columns {}", file, names));
}

}  // namespace

bool Lines::advance() {
  constexpr std::size_t longest_cell = 1000;
  if (rest_.empty()) return false;
  std::size_t end = rest_.find('\n');
  for (std::size_t quote = rest_.substr(0, end).find('"'); quote != npos;) {
    const bool opens = quote == 0 || std::string_view(",;\t|\"").find(rest_[quote - 1]) != npos;
    const std::size_t close =
        opens ? rest_.substr(0, quote + longest_cell).find('"', quote + 1) : npos;
    if (close == npos || is_comment(rest_.substr(0, end))) break;
    end = rest_.find('\n', close);
    quote = rest_.substr(0, end).find('"', close + 1);
  }
  line_ = rest_.substr(0, end);
  rest_.remove_prefix(end == npos ? rest_.size() : end + 1);
  number_ = next_number_;
  next_number_ += 1 + std::count(line_.begin(), line_.end(), '\n');
  return true;
}

bool is_comment(std::string_view line) {
  line = trim(line);
  return !line.empty() && comment_marks.find(line.front()) != npos && line.rfind("#N/A", 0) != 0;
}

Header find_header(std::string_view text, const std::string& file,
                   const std::vector<std::string>& wanted, std::size_t required,
                   const std::vector<std::string>& extra) {
  constexpr std::size_t longest_preamble = 1000;
  constexpr std::size_t longest_header = 100'000;
  std::optional<Header> found;
  for (Lines lines(text); lines.advance() && lines.number() <= longest_preamble;) {
    if (found && starts_the_data(*found, lines.text())) break;
    if (lines.text().size() > longest_header) continue;
    for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
      Header header = read_as_header(lines, delimiter, wanted);
      if (!is_complete(header, required)) continue;
      if (!found || credibility(header) >= credibility(*found)) found = std::move(header);
      break;
    }
  }
  if (!found) fail_without_header(text, file, wanted, required);
  const std::vector<int> more = read_as_header(found->line, found->delimiter, extra).cells;
  found->cells.insert(found->cells.end(), more.begin(), more.end());
  for (std::size_t i = 0; i < found->cells.size(); ++i) {
    if (found->cells[i] != ambiguous) continue;
    throw InputError(fmt::format("{}:{}: more than one column is named '{}'", file,
                                 found->line.number(),
                                 i < wanted.size() ? wanted[i] : extra[i - wanted.size()]));
  }
  return *found;
}

}  // namespace jetpinn::io
