// The problem's one origin of dates, and the dates that its file writes.

#include <utility>

#include <fmt/core.h>

#include "io/dates.hpp"
#include "language/reading.hpp"

namespace jetpinn::language {

void read_calendar(Reading& reading) {
  Calendar& calendar = reading.study.vocabulary.calendar;
  if (const auto unit = reading.root.require("domain").find("time_unit")) {
    static_cast<void>(unit->choice({"s", "min", "h", "d"}));
    calendar.time_unit = unit->text();
  }
  for (const Entry& range : reading.ranges()) {
    const std::vector<Entry> ends = range.items();
    const std::optional<std::string> lower = ends.empty() ? std::nullopt : ends.front().moment();
    const std::optional<io::Moment> start = lower ? io::read_iso(*lower) : std::nullopt;
    if (!start || !start->date()) continue;
    if (calendar.origin) range.fail("only one coordinate can run between dates");
    calendar.origin = start->date();
    reading.has_sought_origin = true;
  }
}

void Reading::seek_origin() {
  if (std::exchange(has_sought_origin, true)) return;
  std::optional<Calendar::Date>& origin = study.vocabulary.calendar.origin;
  for (const Entry& entry : table_entries()) {
    const std::optional<Calendar::Date> date = earliest_date(entry);
    if (date && (!origin || date->microseconds < origin->microseconds)) origin = date;
  }
}

double Reading::time(const Entry& place, const std::string& moment) {
  const std::optional<io::Moment> parsed = io::read_iso(moment);
  if (!parsed) place.fail(fmt::format("{} is out of the range of dates", moment));
  seek_origin();
  return place.locating([&] { return io::place_of(*parsed, study.vocabulary.calendar); });
}

}  // namespace jetpinn::language
