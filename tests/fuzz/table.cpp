// Any bytes give a rectangular table without infinities, or an InputError.

#include "jetpinn/table.hpp"

#include <algorithm>
#include <cmath>

#include "jetpinn/error.hpp"
#include "scratch_file.hpp"

namespace {

using namespace jetpinn;

/// A first line that starts with a control character sets them: that character's bits, and then a
/// format of dates.
TableOptions take_options(std::string_view& text) {
  TableOptions options;
  if (text.empty() || text.front() < 0 || text.front() >= ' ') return options;
  const auto has = [bits = text.front()](int bit) { return (bits >> bit & 1) != 0; };
  const std::string_view line = text.substr(0, text.find('\n', 1));
  text.remove_prefix(line.size());
  options.date_format = line.substr(1);
  options.calendar.time_unit = "h";
  options.limits = true;
  if (has(0)) options.columns = {{"t", {1, 1e-3}}, {"u", {3, -1e300, 2}}};
  if (has(1)) options.columns["t"] = {1, {}, 0, 2};
  if (has(2)) options.where = {{"h", {0.0, "a"}}, {"t", {}, "2024-03-01", 50.0}};
  if (has(3)) options.label = "id";
  if (has(3)) options.extras = {"sd"};
  if (has(4)) options.utc_offset = -3.5;
  if (has(4)) options.missing = {{-999}};
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT
  std::string_view text(bytes, size);
  const TableOptions options = take_options(text);
  try {
    const Table table = read_table(scratch_file(text), {"t"}, {"u", "h"}, options);
    for (const Table::Column& column : table.columns) {
      const auto is_infinite = [](double value) { return std::isinf(value); };
      if (column.values.size() != table.lines.size()) std::abort();
      if (std::any_of(column.values.begin(), column.values.end(), is_infinite)) std::abort();
    }
    static_cast<void>(table.preview());
    static_cast<void>(table.readings({{{"t", 0, 100}}, {}}));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // A refusal is a right answer.
  }
  return 0;
}
