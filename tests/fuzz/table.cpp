// Any bytes give a rectangular table without infinities, or an InputError.

#include "jetpinn/table.hpp"

#include <algorithm>
#include <cmath>

#include "jetpinn/error.hpp"
#include "scratch_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT
  try {
    const jetpinn::Table table =
        jetpinn::read_table(scratch_file({bytes, size}), {"t"}, {"u", "h"});
    for (const jetpinn::Table::Column& column : table.columns) {
      const std::vector<double>& values = column.values;
      const auto is_infinite = [](double value) { return std::isinf(value); };
      if (values.size() != table.lines.size()) std::abort();
      if (std::any_of(values.begin(), values.end(), is_infinite)) std::abort();
    }
    static_cast<void>(table.readings({{{"t", 0, 100}}, {}}));
  } catch (const jetpinn::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
