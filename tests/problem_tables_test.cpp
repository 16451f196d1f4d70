// Tables as problem files and commands use them. Each holds readings of u = 8·2^(−t).

#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "jetpinn/problem_file.hpp"
#include "testing.hpp"
#include "workspace.hpp"

namespace {

std::string halving(const std::string& more, const std::string& domain = "t = [0, 4]") {
  return "fields = ['u']\nequations = ['u_t = -k*u']\nunknowns = { k = 1 }\n"
         "conditions = [{ at = 't = 0', hold = 'u = 8' }]\ndomain = { " +
         domain + " }\n" + more + "\n";
}

double decay_rate(const Workspace& workspace, const std::string& command) {
  const nlohmann::json summary = workspace.solve(command);
  CHECK(summary["verdict"] == "converged");
  return summary["unknowns"]["k"]["value"].get<double>();
}

}  // namespace

TEST_CASE("a problem's tables share one origin, which its model keeps", "[command]") {
  const Workspace workspace;
  workspace.write("late.csv", "t,u\n04.03.2024,1\n05.03.2024,0.5\n");
  workspace.write("early.csv", "t,u\n2024-03-01,\n2024-03-02,4\n2024-03-03,2\n");
  workspace.write("p.toml", halving("data = [{ file = 'late.csv' }, { file = 'early.csv' }]"));
  CHECK(decay_rate(workspace, "jetpinn solve p.toml --out out") == near(std::log(2), 1e-6));
  REQUIRE(workspace.run("jetpinn predict out --at late.csv >u.csv").status == 0);
  CHECK(workspace.rows("u.csv")[0][0] == 3);
  CHECK(workspace.rows("u.csv")[0][1] == near(1, 1e-6));
  CHECK_THAT(workspace.run("jetpinn check p.toml").out,
             mentions("since 2024-03-01T00:00:00") && mentions("late.csv: 2 row(s)") &&
                 mentions("line 3") && mentions("greatest"));
}

TEST_CASE("a table's keys settle its columns, units and rows", "[command]") {
  const Workspace workspace;
  const auto [content, keys, domain] = GENERATE(table<std::string, std::string, std::string>(
      {{"7,1000,4000\n7,2000,2000\n8,2500,0\n7,3000,1000\n7,9000,1\n",
        "coordinates = { t = { column = 2, scale = 1e-3 } }, observe = { u = { column = 3, scale = "
        "1e-3 } }, where = { u = { min = 0.1 }, t = { max = 4 } }",
        "t = [0, 4]"},
       {"t,u,EVID\n1,4,0\n1,.,1\n2,2,0\n2,100,1\n3,1,0\n", "where = { EVID = 0 }", "t = [0, 4]"},
       {"t,u\n02/03/2024,4\n03/03/2024,2\n04/03/2024,1\n09/03/2024,7\n",
        "date_format = '%d/%m/%Y', where = { t = { max = 2024-03-05 } }",
        "t = [2024-03-01, 2024-03-05]"},
       {"t,u\n1:00:00,4\n2:00:00,2\n3:00:00,1\n3:30:00,-999\n", "missing = -999",
        "t = [0, 4], time_unit = 'h'"}}));
  CAPTURE(keys);
  workspace.write("d.csv", content);
  workspace.write("p.toml", halving("data = [{ file = 'd.csv', " + keys + " }]", domain));
  CHECK(decay_rate(workspace, "jetpinn solve p.toml") == near(std::log(2), 1e-6));
}

TEST_CASE("tables that disagree are refused", "[files]") {
  const Workspace workspace;
  const auto [first, second, cause] = GENERATE(table<std::string, std::string, std::string>(
      {{"t (d),u\n1,4\n", "t (weeks),u\n0.5,1\n", "t is in weeks in b.csv, but in d"},
       {"t,u\n2024-03-01,8\n", "t,u\n2024-03-02T00:00Z,4\n", "utc_offset"},
       {"t,u\n2024-03-01,8\n", "t,u\n45353,4\n", "date_format = \"excel\""},
       {"t,u\n1:00:00,4\n", "t,u\n2,2\n", "time_unit"}}));
  workspace.write("a.csv", first);
  workspace.write("b.csv", second);
  const auto path =
      workspace.write("p.toml", halving("data = [{ file = 'a.csv' }, { file = 'b.csv' }]"));
  CHECK_THROWS_WITH(jetpinn::read_problem_file(path), mentions(cause));
}

TEST_CASE("a problem file may hold no-break spaces and long integers", "[files]") {
  const auto file = jetpinn::read_problem_file(
      Workspace().write("p.toml", halving("[constants]\nc\u00A0= 10000000000000000")));
  CHECK(file.study.vocabulary.constants.at("c") == 1e16);
}

TEST_CASE("a lab's flags settle its table", "[command]") {
  const Workspace workspace;
  // h = (2 − t/4)², so C = 0.5.
  std::string rows;
  for (int minute = 0; minute < 6; ++minute)
    rows += fmt::format("a,0:0{}:00,{}\nb,0:0{}:30,0\n", minute,
                        1000 * std::pow(2 - minute / 4.0, 2), minute);
  workspace.write("log.csv", rows);
  const nlohmann::json summary = workspace.solve(
      "tank_inverse --method patches --data log.csv --column t=2 --column h=3 --scale h=0.001 "
      "--column tank=1 --where tank=a --time-unit min");
  CHECK(summary["unknowns"]["C"]["value"].get<double>() == near(0.5, 1e-6));
  CHECK(summary["unknowns"]["h0"]["value"].get<double>() == near(4, 1e-6));
}

TEST_CASE("Sprott's lab estimates the start of a user's orbit", "[command]") {
  const Workspace workspace;
  REQUIRE(workspace.run("sprott_forward --set T=3 --set x0=0.8 --set z0=-0.3 --out out").status ==
          0);
  const nlohmann::json summary = workspace.solve(
      "sprott_forward --set T=3 --set y0=0.47 --data out/solution.csv --where t=0.2..");
  CHECK(summary["unknowns"]["x0"]["value"].get<double>() == near(0.8, 1e-6));
  CHECK(summary["unknowns"]["z0"]["value"].get<double>() == near(-0.3, 1e-6));
  CHECK_FALSE(summary["unknowns"].contains("y0"));
}

TEST_CASE("predict asks only for what it needs, and says why a point is outside", "[command]") {
  const Workspace workspace;
  const auto predict = [&](const std::string& model, const std::string& arguments) {
    return workspace.run("jetpinn predict " + source_path("tests/models/" + model) +
                         "-v1.safetensors --at at.csv " + arguments);
  };
  workspace.write("at.csv", "x\n0.5\n");
  CHECK_THAT(predict("fewer", "--what k").out, mentions("x,k\n0.5,"));
  CHECK_THAT(predict("fewer", "--what u").err, mentions("there is no column"));
  workspace.write("at.csv", "x,y\n0.1,0.1\n");
  CHECK_THAT(predict("hole", "").err, mentions("in a hole"));
}
