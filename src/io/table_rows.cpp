#include "io/table_rows.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>

#include <fmt/format.h>

#include "io/cells.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::io {
namespace {

bool starts_with_digit(std::string_view cell) {
  return !cell.empty() && cell.front() >= '0' && cell.front() <= '9';
}

bool names_a_total(std::string_view cell) {
  constexpr std::array<std::string_view, 7> words{"total",   "totals", "sum", "mean",
                                                  "average", "min",    "max"};
  return std::ranges::find(words, lower_case(cell.substr(0, cell.find(':')))) != words.end();
}

class RowCollector {
 public:
  RowCollector(const Layout& layout, const std::string& file, const std::vector<Wanted>& wanted)
      : layout_(layout), rows_{file} {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const int cell = layout.cells[i];
      Rows::Column& column = rows_.columns.emplace_back();
      if (cell < 0) continue;
      column.name = layout.has_header ? excerpt(layout.names[cell]) : describe(cell + 1);
      column.unit = layout.units[cell];
      present_.push_back(i);
      if (wanted[i].need == Wanted::Need::coordinate) coordinates_.push_back(cell);
    }
  }

  Rows collect(std::size_t most) {
    const std::string_view text = layout_.above.rest();
    const std::size_t expected =
        std::min({most, text.size() / (2 * width_),
                  static_cast<std::size_t>(std::ranges::count(text, '\n'))}) +
        1;
    rows_.lines.reserve(expected);
    for (const std::size_t i : present_) rows_.columns[i].cells.reserve(expected);
    for (Lines lines = layout_.above; rows_.lines.size() < most && lines.advance();) read(lines);
    set_aside_footer();
    rows_.kept.assign(rows_.lines.size(), true);
    return std::move(rows_);
  }

 private:
  [[nodiscard]] std::string_view cell(std::size_t position) const {
    return position < cells_.size() ? cells_[position] : std::string_view();
  }

  void read(const Lines& line) {
    if (line.has_break()) refuse_quoted_rows(line);
    split_row(line.text(), layout_.delimiter, cells_);
    if (std::ranges::all_of(cells_, [](std::string_view c) { return c.empty(); })) return;
    if (layout_.has_header && line.text() == layout_.above.text())
      return rows_.skip(line.number(), "repeating the header");
    if (is_comment(line.text()) && !is_marked_row(line))
      return rows_.skip(line.number(), "in a comment");
    while (cells_.size() > width_ && cells_.back().empty()) cells_.pop_back();
    if (rows_.lines.empty() && layout_.has_header && read_units(line.number())) return;
    if (rows_.lines.empty()) rows_.first_row = cells_;
    rows_.lines.push_back(line.number());
    for (const std::size_t i : present_) rows_.columns[i].cells.push_back(cell(layout_.cells[i]));
    // Between blanks, or without a header, nothing says which cell a short row lacks.
    const bool may_be_short = layout_.has_header && layout_.delimiter != ' ';
    if (!misfit_ && (cells_.size() > width_ || (cells_.size() < width_ && !may_be_short)))
      misfit_ = {rows_.lines.size() - 1, cells_.size()};
    if (is_text()) return;
    if (misfit_) fail_for_width(*misfit_);
    if (is_total()) return;
    footer_start_ = rows_.lines.size();
  }

  /// Two stray quotes, such as ditto marks, would make one cell of all the rows between them.
  void refuse_quoted_rows(const Lines& line) {
    int rows = 0;
    for (const auto part : std::views::split(line.text(), '\n')) {
      split_row(std::string_view(part), layout_.delimiter, cells_);
      const auto holds_value = [&](std::size_t position) { return is_value(cell(position)); };
      if (cells_.size() >= width_ && std::ranges::all_of(coordinates_, holds_value)) ++rows;
    }
    if (rows < 2) return;
    throw InputError(fmt::format("{}:{}: a quote opens a cell that holds further rows; remove it",
                                 rows_.file, line.number()));
  }

  struct Misfit {
    std::size_t row = 0;
    std::size_t width = 0;
  };

  [[noreturn]] void fail_for_width(const Misfit& misfit) const {
    const bool has_commas = layout_.delimiter == ',' && misfit.width > width_;
    rows_.fail(
        misfit.row,
        fmt::format("the row has {} cells, but the {} {}{}", misfit.width,
                    layout_.has_header ? "header names" : "first row has", width_,
                    has_commas ? "; with decimal commas, separate the columns by semicolons" : ""));
  }

  /// The first cell of the first row that no mark starts, or nothing.
  std::string_view usual_first_cell() {
    std::vector<std::string_view> cells;
    for (Lines lines = layout_.above; !usual_first_cell_ && lines.advance();) {
      if (is_comment(lines.text())) continue;
      split_row(lines.text(), layout_.delimiter, cells);
      if (std::ranges::any_of(cells, is_value) && !cells.front().empty())
        usual_first_cell_ = cells.front();
    }
    if (!usual_first_cell_) usual_first_cell_ = "";
    return *usual_first_cell_;
  }

  /// A comment's mark may start a name, as in "#3,0.5,8.6". If the rest of that cell is like the
  /// other rows' first, the row was commented out.
  bool is_marked_row(const Lines& line) {
    const std::string_view name = without_marks(cells_.front());
    const auto holds_value = [&](std::size_t position) { return is_value(cell(position)); };
    if (name.empty() || name.front() == ' ' || cells_.size() < width_ ||
        !std::ranges::all_of(coordinates_, holds_value) || std::ranges::none_of(cells_, is_value))
      return false;
    const std::string_view usual = usual_first_cell();
    if (usual.empty()) return true;
    if (is_value(usual)) return false;
    if (starts_with_digit(name) != starts_with_digit(usual)) return true;
    if (name.front() == usual.front()) return false;
    throw InputError(
        fmt::format("{}:{}: '{}' could start a row or a comment; put it in quotes to keep the row, "
                    "or a blank after its mark to skip it",
                    rows_.file, line.number(), excerpt(cells_.front())));
  }

  /// Loggers put up to three rows of words under the header. The first that is no rule holds units.
  bool read_units(std::size_t line) {
    constexpr int most_rows = 3;
    const auto is_word = [](std::string_view text) {
      return !is_value(text.substr(text.find_last_of(' ') + 1)) && !is_value(text) &&
             lower_case(text).find("inf") > 1;
    };
    bool any = false;
    for (const std::size_t i : present_) {
      const std::string_view text = cell(layout_.cells[i]);
      const bool is_coordinate = std::ranges::contains(coordinates_, layout_.cells[i]);
      if (!is_word(text) && (text != "1" || is_coordinate || coordinates_.empty())) return false;
      any = any || (is_word(text) && (!is_missing(text) || text == "---"));
    }
    if (!any || ++unit_rows_ > most_rows) return false;
    if (has_units_) {
      rows_.skip(line, "of words under the header");
      return true;
    }
    for (const std::size_t i : present_) {
      const std::string_view text = cell(layout_.cells[i]);
      if (text.find_first_not_of("-=:") == npos) continue;
      const Heading heading = parse_heading(text);
      rows_.columns[i].unit = excerpt(heading.name.empty() ? heading.unit : text);
      has_units_ = true;
    }
    return true;
  }

  /// Words where a coordinate belongs.
  [[nodiscard]] bool is_text() const {
    const auto holds_digit = [](std::string_view text) {
      return text.find_first_of("0123456789") != npos;
    };
    const auto is_usual = [&](std::size_t position) { return starts_with_digit(cell(position)); };
    if (cells_.size() == width_ && !coordinates_.empty() &&
        std::ranges::all_of(coordinates_, is_usual))
      return false;
    if (width_ > 1 && std::ranges::none_of(cells_, is_value))
      return coordinates_.empty() || std::ranges::none_of(coordinates_, is_usual);
    return std::ranges::any_of(coordinates_, [&](std::size_t position) {
      return !holds_digit(cell(position)) && !is_missing(cell(position));
    });
  }

  /// One that sums up the coordinates too, and so says what it is only in its first cell.
  bool is_total() {
    return !starts_with_digit(cells_.front()) &&
           layout_.cells.end() == std::ranges::find(layout_.cells, 0) &&
           names_a_total(cells_.front()) && !names_a_total(usual_first_cell());
  }

  /// Text among the rows stays, and is refused when its cells are read.
  void set_aside_footer() {
    if (footer_start_ == 0 && misfit_) fail_for_width(*misfit_);
    if (footer_start_ == 0) return;
    for (std::size_t row = footer_start_; row < rows_.lines.size(); ++row)
      rows_.skip(rows_.lines[row], "of totals or text under the readings");
    rows_.lines.resize(footer_start_);
    for (const std::size_t i : present_) rows_.columns[i].cells.resize(footer_start_);
  }

  const Layout& layout_;
  Rows rows_;
  const std::size_t width_ = layout_.names.size();
  /// The wanted columns that the file has, and the cells of the coordinates.
  std::vector<std::size_t> present_;
  std::vector<std::size_t> coordinates_;
  std::vector<std::string_view> cells_;
  std::optional<std::string_view> usual_first_cell_;
  int unit_rows_ = 0;
  bool has_units_ = false;
  /// The row after the last that holds readings.
  std::size_t footer_start_ = 0;
  /// The first row of another width. It does no harm in the footer.
  std::optional<Misfit> misfit_;
};

}  // namespace

void Rows::skip(std::size_t line, std::string_view reason) {
  auto found =
      std::ranges::find_if(skipped, [&](const Skipped& entry) { return entry.reason == reason; });
  if (found == skipped.end()) found = skipped.insert(found, {std::string(reason), line});
  ++found->count;
}

void Rows::drop(std::size_t row, std::string_view reason) {
  if (kept[row]) skip(lines[row], reason);
  kept[row] = false;
}

std::string Rows::describe_skipped() const {
  std::vector<std::string> parts;
  parts.reserve(skipped.size());
  for (const auto& [reason, first_line, count] : skipped) {
    parts.push_back(count == 1
                        ? fmt::format("1 row {} (line {})", reason, first_line)
                        : fmt::format("{} rows {} (from line {})", count, reason, first_line));
  }
  return fmt::format("skipped {}", fmt::join(parts, ", "));
}

void Rows::fail(std::size_t row, const std::string& message) const {
  throw InputError(fmt::format("{}:{}: {}", file, lines[row], message));
}

Rows collect_rows(const Layout& layout, const std::string& file, const std::vector<Wanted>& wanted,
                  std::size_t most) {
  return RowCollector(layout, file, wanted).collect(most);
}

}  // namespace jetpinn::io
