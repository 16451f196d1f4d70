#include "io/table_layout.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <tuple>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

#include "io/cells.hpp"
#include "io/dates.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::io {
namespace {

using Cells = std::vector<std::string_view>;
using Need = Wanted::Need;

constexpr std::array delimiters{'\t', ';', ',', '|', ' '};
constexpr std::size_t longest_preamble = 1000;
constexpr std::size_t longest_header = 100'000;
constexpr int absent = -1;
constexpr int repeated = -2;

Cells cells_of(std::string_view line, char delimiter) {
  Cells cells;
  split_row(line, delimiter, cells);
  return cells;
}

bool has_value(const Cells& cells) {
  return std::ranges::any_of(cells, is_value);
}

/// Calls `visit` with the lines that may be a header or the first row, until it returns false.
template <class Visit>
void for_each_early_line(std::string_view text, Visit visit) {
  for (Lines lines(text); lines.advance() && lines.number() <= longest_preamble;) {
    if (lines.text().size() <= longest_header && !trim(lines.text()).empty() && !visit(lines))
      return;
  }
}

/// Where names hold single blanks, wider gaps separate them.
Cells split_at_gaps(std::string_view line) {
  Cells cells;
  for (line = trim(line); !line.empty();) {
    const std::size_t gap = std::min({line.find("  "), line.find('\t'), line.size()});
    cells.push_back(trim(line.substr(0, gap)));
    line = trim(line.substr(gap));
  }
  return cells;
}

class LayoutSearch {
 public:
  LayoutSearch(std::string_view text, const std::string& file, const std::vector<Wanted>& wanted)
      : text_(text), file_(file), wanted_(wanted) {}

  Layout run() {
    const bool needs_header = std::ranges::any_of(wanted_, [](const Wanted& column) {
      return column.need != Need::optional && name_of(column) != nullptr;
    });
    const std::optional<Layout> found = needs_header ? by_names() : by_numbers();
    if (!found) fail_without_columns();
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (found->cells[i] == repeated) {
        fail(*found, fmt::format("more than one column is named {}; choose by number, from 1",
                                 describe(wanted_[i].id)));
      }
      if (found->cells[i] != absent && name_of(wanted_[i]) != nullptr)
        check_case(*found, *name_of(wanted_[i]), found->cells[i]);
    }
    return *found;
  }

 private:
  static const std::string* name_of(const Wanted& column) {
    return std::get_if<std::string>(&column.id);
  }

  [[noreturn]] void fail(const Layout& layout, const std::string& message) const {
    throw InputError(fmt::format("{}:{}: {}", file_, layout.above.number(), message));
  }

  [[nodiscard]] bool is_wanted(const std::string& name) const {
    return std::ranges::any_of(wanted_, [&](const Wanted& column) {
      return name_of(column) != nullptr && *name_of(column) == name;
    });
  }

  /// An exact match, or else one in another case that is no other wanted name: t and T can both be.
  [[nodiscard]] int find(const Layout& layout, const Wanted& column) const {
    const auto width = static_cast<int>(layout.names.size());
    if (const int* number = std::get_if<int>(&column.id))
      return *number >= 1 && *number <= width ? *number - 1 : absent;
    const std::string& name = *name_of(column);
    for (const bool exact : {true, false}) {
      int found = absent;
      for (int cell = 0; cell < width && !name.empty(); ++cell) {
        const auto matches = [&](const std::string& own) {
          return exact ? own == name
                       : own.size() == name.size() && lower_case(own) == lower_case(name) &&
                             !is_wanted(own);
        };
        if (matches(layout.names[cell]) || matches(layout.headings[cell]))
          found = found == absent ? cell : repeated;
      }
      if (found != absent) return found;
    }
    return absent;
  }

  [[nodiscard]] Layout as_header(const Lines& line, char delimiter, bool at_gaps = false) const {
    std::string_view text = without_marks(line.text());
    // Fluent puts its names in brackets.
    if (text.starts_with("(\"") && text.ends_with("\")")) text = text.substr(1, text.size() - 2);
    Cells cells;
    split(text, delimiter, cells);
    if (at_gaps) cells = split_at_gaps(text);
    Layout layout{line, true, delimiter};
    for (const std::string_view cell : cells) {
      std::string whole = valid_utf8(cell);
      boost::replace_all(whole, "\u00A0", " ");
      const Heading heading = parse_heading(whole);
      if (delimiter == ' ' && heading.name.empty() && !heading.unit.empty() &&
          !layout.names.empty()) {
        layout.headings.back() += " " + whole;
        layout.units.back() = heading.unit;
        continue;
      }
      layout.names.emplace_back(heading.name);
      // Where a heading is asked for whole, its brackets may tell columns apart, as in T (top).
      layout.units.emplace_back(is_wanted(whole) && !seconds_in(heading.unit) ? "" : heading.unit);
      layout.headings.push_back(std::move(whole));
    }
    for (const Wanted& column : wanted_) layout.cells.push_back(find(layout, column));
    return layout;
  }

  /// The needed columns that it lacks.
  [[nodiscard]] std::vector<std::string> lacks(const Layout& layout) const {
    std::vector<std::string> lacking;
    std::vector<std::string> choices;
    bool has_choice = false;
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      const bool is_there = layout.cells[i] != absent;
      if (wanted_[i].need == Need::one_of) {
        has_choice = has_choice || is_there;
        choices.push_back(describe(wanted_[i].id));
      } else if (wanted_[i].need != Need::optional && !is_there) {
        lacking.push_back(describe(wanted_[i].id));
      }
    }
    if (!has_choice && !choices.empty())
      lacking.push_back(fmt::format("{}", fmt::join(choices, " or ")));
    return lacking;
  }

  /// A row of numbers is no header, even if they spell the wanted names.
  [[nodiscard]] bool is_complete(const Layout& layout) const {
    const auto is_named = [&](int cell) {
      return cell == repeated || (cell != absent && !is_value(layout.headings[cell]));
    };
    return std::ranges::any_of(layout.cells, is_named) && lacks(layout).empty();
  }

  [[nodiscard]] bool has_coordinates(const Layout& layout, const Cells& row) const {
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      const int cell = layout.cells[i];
      if (wanted_[i].need != Need::coordinate || cell == repeated) continue;
      if (cell >= static_cast<int>(row.size()) || !is_value(row[cell])) return false;
    }
    return has_value(row);
  }

  /// The first few rows under it that hold any value.
  static std::vector<Cells> first_rows(const Layout& layout) {
    constexpr std::size_t enough = 5;
    std::vector<Cells> rows;
    for_each_early_line(layout.above.rest(), [&](const Lines& line) {
      Cells cells = cells_of(line.text(), layout.delimiter);
      if (!is_comment(line.text()) && has_value(cells)) rows.push_back(std::move(cells));
      return rows.size() < enough;
    });
    return rows;
  }

  /// Prose may mention the names too, so a delimited row beats a spaced one, and that a comment.
  static int credibility(const Layout& layout) {
    return (is_comment(layout.above.text()) ? 0 : 2) + (layout.delimiter == ' ' ? 0 : 1);
  }

  [[nodiscard]] std::optional<Layout> complete_header(const Lines& line) const {
    for (const char delimiter : delimiters) {
      Layout layout = as_header(line, delimiter);
      if (is_complete(layout)) return layout;
    }
    Layout layout = as_header(line, ' ', true);
    return is_complete(layout) ? std::optional(std::move(layout)) : std::nullopt;
  }

  [[nodiscard]] std::optional<Layout> by_names() const {
    std::optional<Layout> found;
    for_each_early_line(text_, [&](const Lines& line) {
      if (found && !is_comment(line.text()) &&
          has_coordinates(*found, cells_of(line.text(), found->delimiter)))
        return false;
      std::optional<Layout> layout = complete_header(line);
      if (layout && (!found || credibility(*layout) >= credibility(*found)))
        found = std::move(layout);
      return true;
    });
    if (!found || found->delimiter != ' ') return found;
    const std::vector<Cells> rows = first_rows(*found);
    if (rows.empty() || rows.front().size() == found->names.size()) return found;
    Layout wide = as_header(found->above, ' ', true);
    if (wide.names.size() != rows.front().size()) return found;
    if (!is_complete(wide)) fail_for_lack(wide);
    return wide;
  }

  /// With the delimiter that gives the coordinates and leaves the fewest cells that are no values.
  [[nodiscard]] std::optional<Layout> as_first_row(const Lines& above,
                                                   std::string_view line) const {
    std::optional<Layout> best;
    std::ptrdiff_t least_text = 0;
    for (const char delimiter : delimiters) {
      const Cells cells = cells_of(line, delimiter);
      const std::vector<std::string> unnamed(cells.size());
      Layout layout{above, false, delimiter, unnamed, unnamed, unnamed};
      for (const Wanted& column : wanted_) layout.cells.push_back(find(layout, column));
      if (!lacks(layout).empty() || !has_coordinates(layout, cells)) continue;
      const auto text = std::ranges::count_if(
          cells, [](std::string_view cell) { return !is_value(cell) && !is_missing(cell); });
      if (best && text >= least_text) continue;
      best = std::move(layout);
      least_text = text;
    }
    return best;
  }

  /// The table starts at the first row with coordinates. A line above may still name its columns.
  [[nodiscard]] std::optional<Layout> by_numbers() const {
    std::optional<Layout> found;
    std::vector<Lines> preamble;
    for_each_early_line(text_, [&](const Lines& line) {
      const Lines above = preamble.empty() ? Lines(text_) : preamble.back();
      if (!is_comment(line.text())) found = as_first_row(above, line.text());
      if (!found) preamble.push_back(line);
      return !found;
    });
    if (!found) return found;
    const auto matches = [](const Layout& layout) {
      return std::ranges::count_if(layout.cells, [](int cell) { return cell != absent; });
    };
    // Any rows without coordinates, and a few rows of units, may stand between.
    constexpr int most_rows_of_words = 3;
    int words = 0;
    const std::size_t width = found->names.size();
    for (std::size_t up = 1; up <= preamble.size() && words < most_rows_of_words; ++up) {
      Layout layout = as_header(preamble[preamble.size() - up], found->delimiter);
      const bool is_row = std::ranges::any_of(
          layout.cells, [&](int cell) { return cell >= 0 && is_value(layout.headings[cell]); });
      if (layout.names.size() != width) break;
      if (!is_row || found->has_header) ++words;
      if (is_row && !found->has_header) {
        found->above = up < preamble.size() ? preamble[preamble.size() - up - 1] : Lines(text_);
      } else if (!is_row && (!found->has_header || matches(layout) > matches(*found))) {
        found = std::move(layout);
      }
    }
    return found;
  }

  /// In another case one letter is often another quantity, as T is to t. So it stands in only
  /// where no other column could be meant.
  void check_case(const Layout& layout, const std::string& name, int cell) const {
    if (name.size() != 1 || layout.names[cell] == name || name.find_first_of("xyzXYZ") == 0) return;
    bool has_rival = name == "t" && !layout.units[cell].empty() && !seconds_in(layout.units[cell]);
    for (const Cells& row : first_rows(layout)) {
      for (int other = 0; other < static_cast<int>(row.size()); ++other) {
        has_rival =
            has_rival || (is_value(row[other]) && !std::ranges::contains(layout.cells, other));
      }
    }
    if (!has_rival) return;
    fail(layout, fmt::format("there is no column '{0}', and '{1}' may be another quantity; {2}. "
                             "Say which one holds {0}",
                             name, layout.names[cell], list_columns(layout.headings)));
  }

  [[noreturn]] void fail_for_lack(const Layout& layout) const {
    fail(layout, fmt::format("there is no column {}; {}", fmt::join(lacks(layout), ", nor "),
                             list_columns(layout.headings)));
  }

  /// Names the columns of the line that is most like a header.
  [[noreturn]] void fail_without_columns() const {
    constexpr int enough_rows = 20;
    std::optional<Layout> best;
    std::tuple<std::ptrdiff_t, bool, std::size_t> best_score;
    std::optional<Lines> first;
    int rows = 0;
    for_each_early_line(text_, [&](const Lines& line) {
      if (!first) first = line;
      const auto starts_with_value = [&](char delimiter) {
        const Cells cells = cells_of(line.text(), delimiter);
        return !cells.empty() && is_value(cells.front());
      };
      if (std::ranges::any_of(delimiters, starts_with_value)) return ++rows < enough_rows;
      for (const char delimiter : delimiters) {
        Layout layout = as_header(line, delimiter);
        if (layout.headings.empty()) continue;
        if (std::ranges::any_of(layout.headings, is_value) && rows > 0) continue;
        Lines next = line;
        const bool fits = next.advance() && next.text().size() <= longest_header &&
                          cells_of(next.text(), delimiter).size() == layout.names.size();
        std::ptrdiff_t named = 0;
        for (std::size_t i = 0; i < wanted_.size(); ++i)
          named += name_of(wanted_[i]) != nullptr && layout.cells[i] != absent ? 1 : 0;
        const std::tuple score{named, fits && layout.names.size() > 1, layout.names.size()};
        if (lacks(layout).empty() || (best && score <= best_score)) continue;
        best = std::move(layout);
        best_score = score;
      }
      return true;
    });
    if (best) fail_for_lack(*best);
    const std::vector<std::string> needed =
        lacks({Lines(""), false, ',', {}, {}, {}, std::vector(wanted_.size(), absent)});
    if (!first)
      throw InputError(
          fmt::format("{} is empty; it needs the columns {}", file_, fmt::join(needed, ", ")));
    throw InputError(
        fmt::format("{}:{}: found no columns {}; the file starts with '{}'. Without a header, "
                    "choose columns by number, from 1 and not in quotes",
                    file_, first->number(), fmt::join(needed, ", "), excerpt(first->text())));
  }

  std::string_view text_;
  const std::string& file_;
  const std::vector<Wanted>& wanted_;
};

}  // namespace

Layout find_layout(std::string_view text, const std::string& file,
                   const std::vector<Wanted>& wanted) {
  return LayoutSearch(text, file, wanted).run();
}

void split_row(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  split(line, delimiter, cells);
  if (delimiter != ' ') return;
  for (std::string_view& cell : cells) {
    // Brackets around a single number may mean that it is negative or doubtful.
    if (cell.size() < 2 || (cell.front() == '(') == (cell.back() == ')')) continue;
    cell.remove_prefix(std::min(cell.find_first_not_of('('), cell.size()));
    cell = cell.substr(0, cell.find_last_not_of(')') + 1);
  }
}

bool is_value(std::string_view cell) {
  constexpr std::size_t shortest_date = 4;
  constexpr std::size_t longest_date = 50;
  const Number number = parse_number(cell);
  if (number.with_point || number.with_comma) return true;
  if (cell.size() < shortest_date || cell.size() > longest_date ||
      cell.find_first_of("0123456789") == npos)
    return false;
  // Also one that needs its format stated, such as 1/3/24.
  const std::string_view day = cell.substr(0, cell.find_first_of(" T"));
  const auto marks =
      std::ranges::count_if(day, [](char c) { return c == '/' || c == '-' || c == '.'; });
  if (marks == 2 && day.find_first_not_of("0123456789/-.") == npos &&
      cell.find_first_of(",;|\t") == npos)
    return true;
  thread_local std::deque<MomentReader> readers(common_spellings().begin(),
                                                common_spellings().end());
  return std::ranges::any_of(readers,
                             [&](MomentReader& reader) { return reader.read(cell).has_value(); });
}

std::string describe(const ColumnId& id) {
  const int* number = std::get_if<int>(&id);
  return number != nullptr ? fmt::format("number {}", *number)
                           : fmt::format("'{}'", excerpt(std::get<std::string>(id)));
}

std::string list_columns(const std::vector<std::string>& headings) {
  constexpr std::size_t most = 40;
  std::vector<std::string> names;
  for (const std::string& heading : headings) {
    if (!heading.empty() && names.size() < most) names.push_back(describe(heading));
  }
  if (names.empty()) return "it has no header";
  return fmt::format("its columns are {}{}", fmt::join(names, ", "),
                     names.size() == most ? ", ..." : "");
}

}  // namespace jetpinn::io
