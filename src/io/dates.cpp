#include "io/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

// GCC warns of paths in the inlined parser that no accepted format takes.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop
#include <fmt/core.h>
#include <boost/algorithm/string/replace.hpp>

#include "io/cells.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::io {
namespace {

using std::chrono::microseconds;

constexpr std::int64_t microseconds_per_day = 86'400'000'000;
constexpr std::string_view digits = "0123456789";
constexpr double serial_day_of_1970 = 25569;

std::optional<Moment> counted_moment(std::string_view text, bool is_serial_day) {
  constexpr double farthest = 2.5e17;
  const Number number = parse_number(text);
  const double value = number.with_point.value_or(number.with_comma.value_or(NAN));
  const double count =
      is_serial_day ? (value - serial_day_of_1970) * microseconds_per_day : value * 1e6;
  if (!(count < farthest && count > -farthest / 10)) return std::nullopt;
  return Moment{std::llround(count), is_serial_day ? Moment::Kind::local : Moment::Kind::utc};
}

/// Locales put a no-break space before PM, and a comma before a second's fraction.
std::string plainly_spelt(std::string_view text) {
  std::string plain(text);
  for (const char* space : {"\u00A0", "\u202F"}) boost::replace_all(plain, space, " ");
  const std::size_t colon = plain.rfind(':', plain.rfind(','));
  if (colon != npos && plain.rfind(',') == colon + 3 && plain.find(':') < colon)
    plain[colon + 3] = '.';
  return plain;
}

}  // namespace

struct MomentReader::Parts {
  std::optional<std::int64_t> midnight;
  std::optional<std::int64_t> time_of_day;
  std::int64_t offset = 0;
};

std::optional<Calendar::Date> Moment::date() const {
  if (kind != Kind::local && kind != Kind::utc) return std::nullopt;
  return Calendar::Date{microseconds, kind == Kind::utc};
}

MomentReader::MomentReader(std::string format) : format_(std::move(format)) {
  constexpr std::string_view of_dates = "YymbBdejFDaA";
  constexpr std::string_view of_times = "HIMSpR";
  if (format_ == "excel" || format_ == "unix") return;
  stream_.imbue(std::locale::classic());
  const std::string stated = format_;
  // Seconds take their fraction, and times their zone, unasked.
  boost::replace_all(format_, "%T", "%H:%M:%S");
  boost::replace_all(format_, "%S.%f", "%S");
  if (format_.ends_with("%z")) format_ = trim(format_.substr(0, format_.size() - 2));
  bool is_valid = format_.contains('%') && format_.find("%S") == format_.rfind("%S");
  for (std::size_t at = 0; (at = format_.find('%', at)) != npos; at += 2) {
    const bool is_of_dates = of_dates.contains(format_[at + 1]);
    has_date_ = has_date_ || is_of_dates;
    is_valid = is_valid && (is_of_dates || of_times.contains(format_[at + 1]));
  }
  if (!is_valid) {
    throw InputError(fmt::format(
        "date_format = \"{}\": give \"excel\", \"unix\", or a format of %Y %y %m %b %d %j %a %H %I "
        "%p %M %S",
        excerpt(stated)));
  }
  // A stopwatch runs past two digits.
  if (format_.starts_with("%H:") || format_.starts_with("%M:"))
    format_.insert(1, has_date_ ? "" : "5");
}

/// The library's own %S uses an unset number where the text has none, and overflows on a long one.
std::optional<MomentReader::Parts> MomentReader::take(std::string_view format,
                                                      std::string_view& text) {
  constexpr double past_a_leap_second = 61;
  const std::size_t at = format.find("%S");
  std::string head(format.substr(0, at));
  if (at == npos) return take_without_seconds(head, text);
  // Hours from 1 to 12 are refused until their %p is read.
  if (const std::size_t hour = head.find("%I"); hour != npos) head[hour + 1] = 'H';
  std::string_view rest = text;
  std::optional<Parts> parts = take_without_seconds(head, rest);
  if (!parts) return std::nullopt;
  const std::string_view before = text.substr(0, text.size() - rest.size());
  std::size_t length = std::min({rest.find_first_not_of(digits), rest.size(), 2UZ});
  if (length > 0 && rest.substr(length).starts_with('.'))
    length = std::min(rest.find_first_not_of(digits, length + 1), rest.size());
  const double seconds = plain_number(rest.substr(0, length)).value_or(NAN);
  if (!(seconds < past_a_leap_second)) return std::nullopt;
  rest.remove_prefix(length);
  if (!format.ends_with("%S") || format.contains("%I")) {
    const std::string others = std::string(before).append(rest);
    std::string_view left = others;
    parts = take_without_seconds(std::string(format).erase(at, 2), left);
    if (!parts || left.size() > rest.size()) return std::nullopt;
    rest.remove_prefix(rest.size() - left.size());
  }
  text = rest;
  parts->time_of_day = parts->time_of_day.value_or(0) + std::llround(seconds * 1e6);
  return parts;
}

std::optional<MomentReader::Parts> MomentReader::take_without_seconds(const std::string& format,
                                                                      std::string_view& text) {
  // Nothing is written through a buffer that is only read.
  char* first = const_cast<char*>(text.data());
  setg(first, first, first + text.size());
  stream_.clear();
  date::fields<std::chrono::seconds> fields;
  std::chrono::minutes offset{0};
  date::from_stream(stream_, format.c_str(), fields, static_cast<std::string*>(nullptr), &offset);
  if (stream_.fail() || (fields.tod.minutes().count() > 59 && !format.starts_with("%5M")))
    return std::nullopt;
  text.remove_prefix(gptr() - first);
  Parts parts{{}, {}, microseconds(offset).count()};
  if (fields.has_tod) parts.time_of_day = microseconds(fields.tod.to_duration()).count();
  date::year_month_day day = fields.ymd;
  if (day.day() == date::day(0) && format.ends_with("%m")) day = day.year() / day.month() / 1;
  // A year of fewer digits is no %Y.
  if (day.ok() && day.year() >= date::year(1000))
    parts.midnight = date::sys_days(day).time_since_epoch().count() * microseconds_per_day;
  return parts;
}

std::optional<Moment> MomentReader::with_zone(Moment moment, std::string_view rest) {
  if (rest.empty()) return moment;
  rest = trim(rest);
  moment.kind = Moment::Kind::utc;
  if (rest == "Z" || rest == "UTC" || rest == "GMT") return moment;
  // The library overflows on a sign without its hours.
  if (rest.find_first_of("+-") != 0 || rest.size() < 3 || rest.find_first_not_of(digits, 1) < 3)
    return std::nullopt;
  const std::optional<Parts> zone = take(!rest.contains(':') ? "%z" : "%Ez", rest);
  if (!zone || !rest.empty()) return std::nullopt;
  moment.microseconds -= zone->offset;
  return moment;
}

std::optional<Moment> MomentReader::with_time_of_day(std::int64_t midnight, std::string_view rest) {
  constexpr std::array clocks{"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H%M%S", "%H%M"};
  constexpr std::size_t first_basic = 4;
  if (rest.empty()) return Moment{midnight, Moment::Kind::local};
  if (rest.find_first_of("T _,") != 0) return std::nullopt;
  const bool may_be_basic = rest.front() == 'T' && rest.size() > 4;
  rest = trim(rest.substr(1));
  for (std::size_t i = 0; i < clocks.size(); ++i) {
    const std::size_t clock = (last_clock_ + i) % clocks.size();
    if (clock >= first_basic && !may_be_basic) continue;
    std::string_view left = rest;
    const std::optional<Parts> parts = take(clocks.at(clock), left);
    if (!parts || !parts->time_of_day || *parts->time_of_day > microseconds_per_day) continue;
    const auto moment = with_zone({midnight + *parts->time_of_day, Moment::Kind::local}, left);
    if (!moment) continue;
    last_clock_ = clock;
    return moment;
  }
  return std::nullopt;
}

std::optional<Moment> MomentReader::read(std::string_view text) {
  if (!format_.contains('%')) return counted_moment(text, format_ == "excel");
  if (const std::optional<Moment> moment = read_as_spelt(text)) return moment;
  const std::string plain = plainly_spelt(text);
  return plain == text ? std::nullopt : read_as_spelt(plain);
}

std::optional<Moment> MomentReader::read_as_spelt(std::string_view text) {
  if (!last_day_.empty() && text.starts_with(last_day_)) {
    if (const auto moment = with_time_of_day(last_midnight_, text.substr(last_day_.size())))
      return moment;
  }
  std::string_view rest = text;
  const std::optional<Parts> parts = take(format_, rest);
  if (!parts) return std::nullopt;
  if (!has_date_ && rest.empty() && parts->time_of_day)
    return Moment{*parts->time_of_day, Moment::Kind::clock};
  if (!parts->midnight || parts->time_of_day > microseconds_per_day) return std::nullopt;
  if (parts->time_of_day)
    return with_zone({*parts->midnight + *parts->time_of_day, Moment::Kind::local}, rest);
  last_day_ = text.substr(0, text.size() - rest.size());
  last_midnight_ = *parts->midnight;
  return with_time_of_day(last_midnight_, rest);
}

const std::vector<std::string>& common_spellings() {
  static const std::vector<std::string> spellings{
      "%Y-%m-%d", "%Y/%m/%d",    "%Y.%m.%d",  "%Y%m%d",   "%Y-%m",        "%d.%m.%Y",
      "%d/%m/%Y", "%m/%d/%Y",    "%d-%m-%Y",  "%m-%d-%Y", "%d %b %Y",     "%d-%b-%Y",
      "%d-%b-%y", "%Y-%b-%d",    "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %b %d %H:%M:%S %Y",
      "%H:%M:%S", "%I:%M:%S %p", "%I:%M %p",  "%H:%M",    "%M:%S"};
  return spellings;
}

std::optional<Moment> read_iso(std::string_view text) {
  return MomentReader(!text.contains('-') ? "%H:%M:%S" : "%Y-%m-%d").read(text);
}

std::string to_text(Calendar::Date date) {
  const date::sys_time<microseconds> time{microseconds(date.microseconds)};
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const char* format = date.is_utc ? "%FT%TZ" : "%FT%T";
  return whole == time ? date::format(std::locale::classic(), format, whole)
                       : date::format(std::locale::classic(), format, time);
}

double serial_day(Calendar::Date date) {
  return static_cast<double>(date.microseconds) / microseconds_per_day + serial_day_of_1970;
}

std::optional<double> seconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 9> units{
      {{" ns ", 1e-9},
       {" us µs μs ", 1e-6},
       {" ms msec milliseconds ", 1e-3},
       {" s sec secs second seconds ", 1},
       {" min mins minute minutes ", 60},
       {" h hr hrs hour hours ", 3600},
       {" d day days ", 86400},
       {" wk week weeks ", 604800},
       {" yr year years ", 31557600}}};
  const std::string word = " " + lower_case(unit) + " ";
  for (const auto& [words, seconds] : units) {
    if (words.contains(word)) return seconds;
  }
  return std::nullopt;
}

std::string unit_of(const Calendar& calendar) {
  return calendar.time_unit.empty() ? "d" : calendar.time_unit;
}

double microseconds_per_unit(const Calendar& calendar, Moment::Kind kind) {
  if (kind == Moment::Kind::clock) {
    if (calendar.origin)
      throw InputError("a clock time has no place among the problem's dates; give its date too");
    if (calendar.time_unit.empty())
      throw InputError("clock times need a unit; set time_unit = \"h\", or s, min or d");
  } else if (!calendar.origin) {
    throw InputError("the problem has no dates from which to count this one; give a number");
  } else if (calendar.origin->is_utc != (kind == Moment::Kind::utc)) {
    throw InputError(fmt::format(
        "this date has {} time zone, but the problem's origin, {}, has {}; state the missing "
        "offset, in the date or for a whole table as utc_offset = 1",
        kind == Moment::Kind::utc ? "a" : "no", to_text(*calendar.origin),
        calendar.origin->is_utc ? "one" : "none"));
  }
  const std::optional<double> seconds = seconds_in(unit_of(calendar));
  if (!seconds) throw InputError("the unit of time must be s, min, h or d");
  return 1e6 * *seconds;
}

double place_of(Moment moment, const Calendar& calendar) {
  const std::int64_t origin = calendar.origin ? calendar.origin->microseconds : 0;
  return static_cast<double>(moment.microseconds - origin) /
         microseconds_per_unit(calendar, moment.kind);
}

}  // namespace jetpinn::io
