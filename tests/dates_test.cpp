#include "jetpinn/table.hpp"
#include "testing.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

/// The hours from the first cell to the second.
double hours_between(const std::string& first, const std::string& second,
                     TableOptions options = {}) {
  options.calendar.time_unit = "h";
  const Table table =
      read_table(Workspace().write("log.csv", "t;u\n" + first + ";1\n" + second + ";2\n"), {"t"},
                 {"u"}, options);
  return table.columns[0].values.at(1) - table.columns[0].values.at(0);
}

}  // namespace

// 28 February to 1 March 2024 spans a leap day: 6:00 to 18:30 is 60.5 hours.
TEST_CASE("dates are read in their common spellings", "[files]") {
  const auto [first, second, format] = GENERATE(table<std::string, std::string, std::string>(
      {{"2024-02-28T06:00:00", "2024-03-01 18:30", ""},
       {"2024-02-28T06:00:00.250Z", "2024-03-01T20:30:00.25+02:00", ""},
       {"20240228T060000", "20240301T183000", ""},
       {"2024/02/28 06:00", "2024/03/01 18:30", ""},
       {"28.02.2024 06:00", "1.3.2024 18:30", ""},
       {"28/02/2024 06:00", "01/03/2024 18:30", ""},
       {"2/28/2024 6:00:00 AM", "3/1/2024 6:30:00 PM", ""},
       {"28 Feb 2024 06:00", "1 March 2024 18:30", ""},
       {"Feb 28, 2024 6:00 AM", "Mar 1, 2024 6:30 PM", ""},
       {"2/28/2024 6:00\u202FAM", "3/1/2024 6:30\u202FPM", ""},
       {"28.02.2024 06:00:00,5", "01.03.2024 18:30:00,5", ""},
       {"Wed Feb 28 06:00:00 2024", "Fri Mar  1 18:30:00 2024", ""},
       {"Wed, 28 Feb 2024 06:00:00 GMT", "Fri, 01 Mar 2024 19:30:00 +0100", ""},
       {"6:00:00", "66:30:00", ""},
       {"28/02/24 06:00", "01/03/24 18:30", "%d/%m/%y"},
       {"2024 059 0600", "2024 061 1830", "%Y %j %H%M"},
       {"45350.25", "45352.770833333333", "excel"},
       {"1709100000", "1709317800", "unix"}}));
  CAPTURE(first, second);
  TableOptions options;
  options.date_format = format;
  CHECK(hours_between(first, second, options) == near(60.5, 1e-10));
}

TEST_CASE("what dates leave open is refused, with the key that settles it", "[files]") {
  const auto [first, second, key] = GENERATE(table<std::string, std::string, std::string>(
      {{"01/03/2024", "02/03/2024", "date_format = \"%d/%m/%Y\" or \"%m/%d/%Y\""},
       {"1/3/24", "2/3/24", "date_format"},
       {"10:15", "10:45", "date_format = \"%H:%M\" or \"%M:%S\""},
       {"2024-03-01T06:00", "2024-03-01T18:00+09:00", "utc_offset"},
       {"23:50:00", "00:10:00", "midnight"},
       {"6:00:00", "6:75:00", ":3: '6:75:00'"},
       {"6:00:00", "6:00:99999999999", ":3: '6:00:99999999999'"},
       {"6:00:00", "6:00:.", ":3: '6:00:.'"},
       {"2024-03-01T06:00", "2024-03-01T07:00-x", ":3: '2024-03-01T07:00-x'"},
       {"2024-03-01", "2024-02-30", ":3: '2024-02-30'"}}));
  CHECK_THROWS_WITH(hours_between(first, second), mentions(key));
}

TEST_CASE("a stated offset places dates that have no zone", "[files]") {
  TableOptions options;
  options.utc_offset = 1;
  CHECK(hours_between("2024-03-01T06:00", "2024-03-01T18:00+09:00", options) == 4);
}

TEST_CASE("a time of day beside the dates is never dropped unasked", "[files]") {
  const Workspace workspace;
  const auto path = workspace.write("log.csv", "t,at,u\n2024-03-01,06:00,8\n2024-03-02,18:00,4\n");
  CHECK_THROWS_WITH(read_table(path, {"t"}, {"u"}), mentions("clock = 2"));
  TableOptions options;
  options.columns["t"] = {.column = "t", .scale = 1};
  CHECK(read_table(path, {"t"}, {"u"}, options).columns[0].values == std::vector{0.0, 1.0});
}

TEST_CASE("a row without a reading still sets the origin", "[files]") {
  const Workspace workspace;
  TableOptions options;
  options.columns["t"] = {"Date", {}, 0, "Time"};
  const Table table =
      read_table(workspace.write("log.csv", "Date,Time,u\n2024-03-01,06:00,\n2024-03-01,18:00,8\n"),
                 {"t"}, {"u"}, options);
  CHECK(table.columns[0].values == std::vector{0.5});
}
