#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace jetpinn {

/// How a problem's dates and clock times become numbers.
struct Calendar {
  struct Date {
    /// Since the start of 1970.
    std::int64_t microseconds = 0;
    /// False for a local time of no stated zone. The two kinds are never compared.
    bool is_utc = false;
  };

  /// The date that counts as 0. Clock times without a date count from 0:00:00.
  std::optional<Date> origin{};
  /// "s", "min", "h" or "d". If it is empty, dates count in days and clock times are refused.
  std::string time_unit{};
};

}  // namespace jetpinn
