#include <cmath>
#include <numeric>

#include "jetpinn/error.hpp"
#include "jetpinn/table.hpp"
#include "testing.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

Table read(const std::string& content, const TableOptions& options = {}) {
  return read_table(Workspace().write("data.csv", content), {"x"}, {"y", "z"}, options);
}

std::string notes_of(const Table& table) {
  return std::accumulate(table.notes.begin(), table.notes.end(), std::string());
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
      "x;y\n0,5;-0,00125\n1;1\u00A0234,5\n", "x,y\n0.5,\u22120.00125\n1,1234.5\nTotal,1234.49875\n",
      "id,x,y\n#1,0.5,-0.00125\ns2,1,1234.5\n", "x,y\n0.2,#DIV/0!\n0.5,-0.00125\n1,1234.5\n",
      "(\"x\" \"y\")\n0.5 -0.00125\n1 1234.5\n",
      "x,y\n0.5,-0.00125\n#0.7,3\n1,1234.5\nEnd of log\n",
      "% x     w (m) @ k=2    y\n0.5   7   -0.00125\n1   7   1234.5\n",
      "x,y\n\"0,5\",\"-0,00125\"\n1,\"1234,5\"\n");
  CAPTURE(content);
  const Table table = read(content);
  REQUIRE(table.columns.size() == 2);
  CHECK(table.columns[0].values == std::vector{0.5, 1.0});
  CHECK(table.columns[1].values == std::vector{-0.00125, 1234.5});
}

TEST_CASE("units, gaps and dates are reported", "[files]") {
  const Table table = read("x,y (mm),z\n2024-03-01T12:00:00,1,\n2024-02-28,2,5\n2024-03-02,,\n");
  CHECK(table.columns[0].values == std::vector{2.5, 0.0});
  CHECK(std::isnan(table.columns[2].values[0]));
  CHECK_THAT(notes_of(table), mentions("x is counted in d since 2024-02-28T00:00:00") &&
                                  mentions("y is in mm") &&
                                  mentions("1 of the rows that are used have no z") &&
                                  mentions("skipped 1 row with no reading (line 4)"));
}

TEST_CASE("each row is used, or counted with its reason", "[files]") {
  const Table table = read("x,y\n1,2\n# refilled\n,3\n2,NA\n3,NA\nx,y\n4,5\nMean,3.5\n");
  CHECK(table.lines == std::vector<std::size_t>{2, 8});
  CHECK_THAT(notes_of(table), mentions("1 row in a comment (line 3)") &&
                                  mentions("1 row with no x (line 4)") &&
                                  mentions("2 rows with no reading (from line 5)") &&
                                  mentions("1 row repeating the header (line 7)") &&
                                  mentions("1 row of totals or text under the readings (line 9)"));
}

TEST_CASE("a logger's units are echoed as valid text", "[files]") {
  const auto [content, unit] = GENERATE(table<std::string, std::string>(
      {{"\"TOA5\",\"site\",\"CR1000\"\n\"x\",\"RECORD\",\"y\"\n\"m\",\"RN\",\"Deg C\"\n"
        "\"\",\"\",\"Avg\"\n1,0,2\n",
        "Deg C"},
       {"x,y (\xB0 C)\n1,2\n", "\uFFFD C"},
       {"x,y\n\u22121,\u22122\n1,2\n", ""}}));
  CHECK(read(content).columns[1].unit == unit);
}

TEST_CASE("columns are chosen by number, scaled, and filtered", "[files]") {
  TableOptions options;
  options.columns = {{"x", {2, 0.001, -1}}, {"y", {4, -2}}};
  options.limits = true;
  const std::string rows = "0;1000;a;5\n1;2000;b;OVER\n2;3000;a;<1\n3;4000;a;7\n";
  const std::string header = GENERATE("", "n;ms;probe;level\n", "Rig 4\nn;ms;n;ms\n");
  options.columns["probe"] = {3};
  options.where = {{"probe", {"a"}}, {"x", {}, {}, 2.0}};
  const Table table = read(header + rows, options);
  CHECK(table.columns[0].values == std::vector{0.0, 2.0});
  CHECK(table.columns[1].values == std::vector{-10.0, -2.0});
  CHECK(table.columns[1].censoring == std::vector{Censoring::none, Censoring::above});
  CHECK_THAT(notes_of(table), mentions("left out for its probe") && mentions("left out for its x"));
}

TEST_CASE("without a header, first rows that lack a place are counted", "[files]") {
  const Table table = read(",1\n,2\n,3\n,4\n,5\n6,7\n", {.columns = {{"x", {1}}, {"y", {2}}}});
  CHECK_THAT(notes_of(table), mentions("5 rows with no x (from line 1)"));
}

TEST_CASE("a code for no reading is refused until it is settled", "[files]") {
  const std::string content = "x,y\n1,2\n2,-9999\n3,4\n";
  CHECK_THROWS_WITH(read(content), mentions(":3:") && mentions("missing = -9999"));
  TableOptions options;
  options.missing = {{-9999}};
  CHECK(read(content, options).columns[1].values == std::vector{2.0, 4.0});
  options.missing->clear();
  CHECK(read(content, options).columns[1].values == std::vector{2.0, -9999.0, 4.0});
  TableOptions readings;
  readings.limits = true;
  CHECK(read(content, readings).columns[1].values == std::vector{2.0, -9999.0, 4.0});
  CHECK_THROWS_WITH(read(content + "4,-9999\n", readings), mentions("missing = -9999"));
  CHECK_THROWS_WITH(read("x,y\n1,2\n2,9.9e37\n3,4\n", readings), mentions(":3:"));
}

TEST_CASE("T stands for t only where nothing else could", "[files]") {
  const auto times = [](const std::string& content) {
    return read_table(Workspace().write("data.csv", content), {"t"}, {"u"}).columns[0].values;
  };
  CHECK(times("T,u\n1,2\n") == std::vector{1.0});
  CHECK(times("T,t,u\n20,1,2\n") == std::vector{1.0});
  CHECK_THROWS_WITH(times("time,T,u\n1,20,2\n"), mentions("'time', 'T', 'u'"));
  CHECK_THROWS_WITH(times("T (K),u\n293,2\n"), mentions("another quantity"));
}

TEST_CASE("a table that cannot be trusted names its line and cause", "[files]") {
  const auto [content, message] = GENERATE(table<std::string, std::string>(
      {{"", "is empty"},
       {"a,b\n1,2\n", ":1: there is no column 'x', nor 'y' or 'z'; its columns are 'a', 'b'"},
       {"1;0.5\n3;4\n", "choose columns by number"},
       {"x,y\n1,2\nprobe lost\n3,4\n", ":3: 'probe lost'"},
       {"x,y,note\n1,2,\"\n2,3,\"\n3,4,a\n", ":2: a quote opens a cell"},
       {"x,y\n", "no readings"},
       {"x,y,y\n1,2,3\n", "more than one column is named 'y'"},
       {"x,y\n1,2\n2,high\n", ":3: 'high' in column y is not a finite number"},
       {"x,y\n1,inf\n", ":2: 'inf'"},
       {"x,y\n1,1e999\n", ":2: '1e999'"},
       {"x,y\n0,5,1,5\n", ":2: the row has 4 cells"},
       {"x y z\n1 2\n", ":2: the row has 2 cells"},
       {"x;y\n1;1,234\n", ":2: '1,234' could be 1234 or 1.234"},
       {"x,y\n1,2\n2024-01-01,3\n", ":3: '2024-01-01' in column x is not a finite number"},
       {"x,y\n2023-02-30,3\n", ":2: '2023-02-30'"},
       {std::string("x\0,\0y\0", 6), "UTF-8"}}));
  CHECK_THROWS_WITH(read(content), mentions("data.csv") && mentions(message));
}

TEST_CASE("a reading outside the domain names its line", "[files]") {
  CHECK_THROWS_WITH(read("x,y\n0.5,1\n\n1.5,1\n").points({{{"x", 0, 1}}, {}}),
                    mentions(":4: x = 1.5 lies outside"));
}

TEST_CASE("a number that may be a date names its format", "[files]") {
  const auto [cell, format] = GENERATE(table<std::string, std::string>(
      {{"45352.25", "excel"}, {"20240301", "%Y%m%d"}, {"1709272800", "unix"}}));
  const Table table = read_table(Workspace().write("data.csv", "t\n" + cell), {"t"}, {});
  CHECK_THROWS_WITH(table.points({{{"t", 0, 10}}, {}}), mentions("date_format = \"" + format));
}
