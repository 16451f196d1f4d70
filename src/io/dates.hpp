#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

#include "jetpinn/calendar.hpp"

// Dates and clock times: their spellings, and their place on a problem's axis.
namespace jetpinn::io {

struct Moment {
  enum class Kind : std::uint8_t { none, clock, local, utc };

  /// Since the start of 1970, or for a clock time since 0:00:00.
  std::int64_t microseconds = 0;
  Kind kind = Kind::none;

  [[nodiscard]] std::optional<Calendar::Date> date() const;
  bool operator==(const Moment& other) const = default;
};

/// Reads one spelling. Whatever it leaves out of a time of day and a zone may follow it.
class MomentReader : private std::streambuf {
 public:
  /// As for `TableOptions::date_format`. Throws `InputError` if it is no such format.
  explicit MomentReader(std::string format);

  std::optional<Moment> read(std::string_view text);

 private:
  struct Parts;

  std::optional<Moment> read_as_spelt(std::string_view text);
  /// Takes what the format matches off the front of the text.
  std::optional<Parts> take(std::string_view format, std::string_view& text);
  std::optional<Parts> take_without_seconds(const std::string& format, std::string_view& text);
  std::optional<Moment> with_zone(Moment moment, std::string_view rest);
  std::optional<Moment> with_time_of_day(std::int64_t midnight, std::string_view rest);

  std::string format_;
  bool has_date_ = false;
  std::istream stream_{this};
  /// Successive rows mostly share their day, and the spelling of their time.
  std::string last_day_;
  std::int64_t last_midnight_ = 0;
  std::size_t last_clock_ = 0;
};

/// The formats that are tried where none is stated.
const std::vector<std::string>& common_spellings();
/// A date or a clock time, as in ISO 8601 and TOML.
std::optional<Moment> read_iso(std::string_view text);
std::string to_text(Calendar::Date date);
/// As spreadsheets count: days since 30 December 1899.
double serial_day(Calendar::Date date);

/// For the name of a unit of time.
std::optional<double> seconds_in(std::string_view unit);
/// The calendar's unit, or days.
std::string unit_of(const Calendar& calendar);
/// The length of that unit. Throws `InputError` if moments of this kind have no place on the axis.
double microseconds_per_unit(const Calendar& calendar, Moment::Kind kind);
/// The moment's place on the axis. Throws likewise.
double place_of(Moment moment, const Calendar& calendar);

}  // namespace jetpinn::io
