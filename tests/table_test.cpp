#include <cmath>

#include "jetpinn/error.hpp"
#include "jetpinn/table.hpp"
#include "testing.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

Table read(const std::string& content) {
  return read_table(Workspace().write("data.csv", content), {"x"}, {"y", "z"});
}

}  // namespace

TEST_CASE("a table reads the same however it was saved", "[files]") {
  const std::string content = GENERATE(
      as<std::string>(), "x,y\n0.5,-1.25e-3\n1,1234.5\n",
      "\xEF\xBB\xBFx,y\r\n0.5,-0.00125\r\n1,1234.5", "x,y\r0.5,-0.00125\r1,1234.5\r",
      "x;y\n0,5;-0,00125\n1;1.234,5\n", "sep=;\nx;y;\n0,5;-1,25E-3;\n;;\n1;1234,5;\n",
      "x\ty\n0.5\t-1.25D-3\n+1\t1,234.5\n", "  x (m)   y (mm)\n  0.5  -0.00125\n  1    1234.5\n",
      "% Model: beam\n% X   Y (1)\n0.5 -0.00125\n1 1234.5\n",
      "Deflection y along x\n\n\"X\",\"note\",\"Y [m]\"\nm,,m\n# first day\n0.5,\"a, "
      "\"\"b\"\"\nc\",\"\xE2\x88\x92"
      "0.00125\"\n1,,1234.5\n",
      "y,id,x\n-0.00125,a,0.5\nNaN,b,0.7\n,c,0.8\n3,d,\ny,id,x\n1234.5,e,1\n",
      "x,y\n\"0,5\",\"-0,00125\"\n1,\"1234,5\"\n");
  CAPTURE(content);
  const Table table = read(content);
  REQUIRE(table.columns.size() == 2);
  CHECK(table.columns[0].values == std::vector{0.5, 1.0});
  CHECK(table.columns[1].values == std::vector{-0.00125, 1234.5});
}

TEST_CASE("units, gaps and dates are reported", "[files]") {
  const Table table = read("x,y (mm),z\n2024-03-01T12:00:00Z,1,\n2024-02-28,2,5\n2024-03-02,,\n");
  CHECK(table.columns[0].values == std::vector{2.5, 0.0});
  CHECK(std::isnan(table.columns[2].values[0]));
  REQUIRE(table.notes.size() == 3);
  CHECK_THAT(table.notes[0], mentions("days since the earliest date, on line 3"));
  CHECK_THAT(table.notes[1], mentions("y is in mm"));
  CHECK_THAT(table.notes[2], mentions("1 row(s) and 1 further cell(s)"));
}

TEST_CASE("a table that cannot be trusted names its line and cause", "[files]") {
  const auto [content, message] = GENERATE(table<std::string, std::string>(
      {{"", "is empty"},
       {"a,b\n1,2\n", ":1: no header row names the columns x and one of y, z"},
       {"x,y\n", "no readings"},
       {"x,y,y\n1,2,3\n", "more than one column is named 'y'"},
       {"x,y\n1,2\n2,high\n", ":3: 'high' in column y is not a finite number"},
       {"x,y\n1,inf\n", ":2: 'inf'"},
       {"x,y\n1,1e999\n", ":2: '1e999'"},
       {"x,y\n0,5,1,5\n", ":2: the row has 4 cells"},
       {"x y z\n1 2\n", ":2: the row has 2 cells"},
       {"x;y\n1;1,234\n", ":2: '1,234' could be 1234 or 1.234"},
       {"x,y\n1,2\n2024-01-01,3\n", ":3: column x mixes dates and numbers"},
       {"x,y\n2023-02-30,3\n", ":2: '2023-02-30'"},
       {std::string("x\0,\0y\0", 6), "UTF-8"}}));
  CHECK_THROWS_WITH(read(content), mentions("data.csv") && mentions(message));
}

TEST_CASE("a reading outside the domain names its line", "[files]") {
  CHECK_THROWS_WITH(read("x,y\n0.5,1\n\n1.5,1\n").points({{{"x", 0, 1}}, {}}),
                    mentions(":4: x = 1.5 lies outside"));
}
