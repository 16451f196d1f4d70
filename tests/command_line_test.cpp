#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "jetpinn/output.hpp"
#include "testing.hpp"
#include "workspace.hpp"

TEST_CASE("bad input gets status 2 and its cause", "[command]") {
  const Workspace workspace;
  workspace.write("far.csv", "x,y\n0.5,-0.006\n1.5,0\n");
  workspace.write("counts.csv", "t,I\n1,3\n2,8\n");
  workspace.write("serial.csv", "t,h\n45352.25,2\n45352.5,1\n");
  const auto [command, cause] = GENERATE(table<std::string, std::string>(
      {{"beam_inverse --bogus", "--bogus"},
       {"beam_inverse --lab none", "none"},
       {"beam_inverse --seed -1", "--seed"},
       {"beam_inverse --noise 0", "--noise"},
       {"beam_inverse --precision half", "half"},
       {"beam_inverse --device gpu", "gpu"},
       {"beam_inverse --optimizer adam,newton", "newton"},
       {"beam_inverse --optimizer adam:0", "adam:0"},
       {"beam_inverse --set E", "NAME=VALUE"},
       {"beam_inverse --set L=-1", "greater than 0"},
       {"beam_inverse --set rho=1", "this lab has E, I, L, q"},
       {"beam_inverse --data none.csv", "cannot read none.csv"},
       {"beam_inverse --data far.csv", "far.csv:3: x = 1.5 lies outside"},
       {"beam_inverse --lab forward --data far.csv", "takes no readings"},
       {"beam_inverse --tolerance 0", "--tolerance"},
       {"beam_inverse --time-limit soon", "--time-limit"},
       {"beam_inverse --column y=2", "--data"},
       {"beam_inverse --data far.csv --scale q=2", "the table is read for x, y"},
       {"tank_inverse --data serial.csv", "--date-format excel"},
       {"beam_inverse --resume", "--out"},
       {"beam_inverse --out far.csv/results", "cannot make the folder"},
       {"beam_inverse --out /proc", "cannot write"},
       {"beam_inverse >/dev/full", "standard output"},
       {"sir_inverse --data counts.csv", "more than the population"},
       {"beam_inverse --method patches --optimizer adam", "are for the network"},
       {"plate_inverse --lab data --method patches", "fix a whole function"},
       {"jetpinn", "subcommand"},
       {"jetpinn solve none.toml", "cannot read none.toml"},
       {"jetpinn predict . --at far.csv", "cannot read"}}));
  const Workspace::Run run = workspace.run(command);
  CAPTURE(command);
  CHECK(run.status == 2);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, mentions(cause));
}

TEST_CASE("a run writes nothing unless asked, and no library prints", "[command]") {
  const Workspace workspace;
  const Workspace::Run run =
      workspace.run("tank_inverse --recipe lab 2>&1 >/dev/null | grep -v ' loss '; ls");
  CHECK(run.out == "stderr.txt\nstdout.txt\n");
}

TEST_CASE("a saved model predicts what the run wrote", "[command]") {
  const Workspace workspace;
  const auto [program, fields] = GENERATE(table<std::string, std::string>(
      {{"sprott_forward --set T=6", "x,y,z"}, {"plate_inverse", "T"}}));
  REQUIRE(workspace.run(program + " --out out").status == 0);
  REQUIRE(
      workspace.run("jetpinn predict out --at out/solution.csv --what " + fields + " >again.csv")
          .status == 0);
  CHECK(workspace.read("again.csv") == workspace.read("out/solution.csv"));
  CHECK(workspace.read("out/solution.vtk").empty() == (fields != "T"));
}

TEST_CASE("a model of format version 1 opens", "[command]") {
  const Workspace workspace;
  workspace.write("at.csv", "x\n0.5\n");
  REQUIRE(workspace
              .run("jetpinn predict " + source_path("tests/models/beam-v1.safetensors") +
                   " --at at.csv --what y,moment >p.csv")
              .status == 0);
  CHECK(workspace.rows("p.csv")[0][1] == near(-5.0 / 768, 1e-7));
  CHECK(workspace.rows("p.csv")[0][2] == near(1.0 / 16, 1e-7));
}

TEST_CASE("a damaged or newer model gets a clear message", "[command]") {
  const Workspace workspace;
  REQUIRE(workspace.run("beam_inverse --out out").status == 0);
  const std::string bytes = workspace.read("out/model.safetensors");
  const auto load = [&](const std::string& content) {
    return jetpinn::load_model(workspace.write("m", content));
  };
  CHECK(load(bytes).status == "converged");
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{5}, bytes.size() / 2, bytes.size() - 1}) {
    CHECK_THROWS_WITH(load(bytes.substr(0, size)), mentions("is damaged"));
  }
  std::string changed = bytes;
  changed.back() ^= 1;
  CHECK_THROWS_WITH(load(changed), mentions("checksum"));
  changed = bytes;
  changed.replace(changed.find("[1,20]"), 6, "[1e20]");
  CHECK_THROWS_WITH(load(changed), mentions("no whole number"));
  changed = bytes;
  changed[changed.find(R"("format_version":"2")") + 18] = '3';
  CHECK_THROWS_WITH(load(changed), mentions("newer jetpinn"));
}

TEST_CASE("a stopped run leaves a model, spares an earlier result, and can be resumed",
          "[command]") {
  const Workspace workspace;
  const std::string slow = " beam_inverse --recipe lab --optimizer adam:100000000 --out out --json";
  REQUIRE(workspace.interrupt(slow, 2, "KILL").status != 0);
  CHECK(jetpinn::load_model(workspace.path("out/model.safetensors")).status == "unfinished");

  const nlohmann::json stopped = workspace.interrupt(slow, 1).json();
  CHECK(stopped["stages"][0]["stop_reason"] == "interrupted");
  const int done = stopped["stages"][0]["iterations"];
  const nlohmann::json resumed = workspace.solve(
      "beam_inverse --recipe lab --out out --resume --optimizer adam:" + std::to_string(done + 7));
  CHECK(resumed["stages"][0]["iterations"] == 7);
  CHECK(resumed["stages"][0]["loss"] <= stopped["stages"][0]["loss"]);

  const std::string result = workspace.read("out/model.safetensors");
  REQUIRE(workspace.interrupt(slow, 1).status != 0);
  CHECK(workspace.read("out/model.safetensors") == result);
  CHECK(exists(workspace.path("out/checkpoint.safetensors")));
  CHECK_THAT(workspace.run("tank_inverse --out out --resume").err, mentions("other coordinates"));
}

TEST_CASE("help and version need neither Kokkos nor a launcher's ranks", "[command]") {
  const Workspace workspace;
  // Kokkos ends a program that it cannot start.
  const std::string unstartable = "KOKKOS_NUM_THREADS=none ";
  REQUIRE(workspace.run(unstartable + "sprott_forward --set T=1").status != 0);
  CHECK_THAT(workspace.run(unstartable + "jetpinn --version").out, mentions("jetpinn 0."));
  CHECK_THAT(workspace.run(unstartable + "beam_inverse --help").out, mentions("--time-limit"));
  // Nor can MPI start without a transport.
  const std::string task =
      GENERATE("PMI_SIZE=1", "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1", "PMI_SIZE=8 JETPINN_MPI=off");
  CHECK(workspace.run(task + " OMPI_MCA_pml=none sprott_forward --set T=1").status == 0);
}

TEST_CASE("a failed write loses neither the last result nor the input", "[command]") {
  const Workspace workspace;
  REQUIRE(workspace.run("beam_inverse --out out").status == 0);
  const std::string before =
      workspace.read("out/summary.json") + workspace.read("out/model.safetensors");
  const Workspace::Run full =
      workspace.run("trap '' XFSZ; ulimit -f 40; beam_inverse --seed 1 --out out");
  CHECK(full.status == 2);
  CHECK_THAT(full.out, mentions("E = "));
  CHECK(workspace.read("out/summary.json") + workspace.read("out/model.safetensors") == before);
  CHECK_THAT(workspace.run("beam_inverse --data out/observations.csv --out out").err,
             mentions("overwrite the input"));
}

TEST_CASE("users' text stays text in the report and in tables", "[command]") {
  const Workspace workspace;
  workspace.write("d.csv", "t,a (<b>)\n0.5,-0.6\n1,-0.37\n");
  workspace.write("p.toml", R"(title = "<script>alert(1)</script>"
fields = ["u"]
equations = ["u_t = -u"]
domain = { t = [0, 1] }
conditions = [{ at = "t = 0", hold = "u = 1" }]
data = [{ file = "d.csv", observe = { "-u" = "a" } }]
)");
  REQUIRE(workspace.run("jetpinn solve p.toml --out out").status == 0);
  CHECK_THAT(workspace.read("out/report.html"),
             !mentions("<script") && !mentions("<b>)") && mentions("&#60;script"));
  CHECK_THAT(workspace.read("out/observations.csv"), mentions("t,'-u,'-u fitted,'-u residual\n"));
  CHECK_THAT(workspace.run("jetpinn check p.toml").out,
             mentions("u_t = -u") && mentions("2 readings"));
}

TEST_CASE("input past a limit is refused, within a cap on memory", "[command]") {
  const Workspace workspace;
  const auto problem = [](const std::string& right, const std::string& more) {
    return "fields = ['u']\nequations = ['u_t = " + right + "']\ndomain = { t = [0, 1] }\n" + more;
  };
  std::string long_sum = "u";
  for (int group = 0; group < 100; ++group) {
    long_sum += " + (t";
    for (int i = 0; i < 100; ++i) long_sum += fmt::format(" + sin({}*u)", 100 * group + i);
    long_sum += ")";
  }
  std::string rows = "t,u\n";
  for (int row = 0; row <= 100'000; ++row) rows += fmt::format("{},1\n", 1e-6 * row);
  workspace.write("rows.csv", rows);
  const auto [content, cause] = GENERATE_REF(table<std::string, std::string>(
      {{problem(std::string(5000, '(') + "u" + std::string(5000, ')'), ""), "nest"},
       {problem(long_sum, ""), "operations"},
       {problem("u", "#" + std::string(2 << 20, ' ')), "limit of 1 MB"},
       {problem("u", "network = { hidden = [100000] }"), "4096"},
       {problem("u", "network = { hidden = [4000, 4000, 4000] }"), "5000000 weights"},
       {problem("u", "training = { points = 2000000000 }"), "10000000"},
       {problem("u", "events = [{ file = 'rows.csv', set = { u = 1 } }]"), "100000 events"},
       {problem("u", "data = [{ file = 'rows.csv' }]\nexperiments = { by = 't' }"),
        "200 experiments"},
       {problem("floor(1e9*t)", ""), "200000 places"},
       {problem("u", "data = [{ file = 'huge.csv' }]"), "limit of 256 MB"}}));
  workspace.write("p.toml", content);
  const Workspace::Run run = workspace.run(
      "truncate -s 4G huge.csv; ulimit -v 500000; OMP_NUM_THREADS=1 jetpinn solve p.toml");
  CHECK(run.status == 2);
  CHECK_THAT(run.err, mentions(cause));
}
