#include <nlohmann/json.hpp>

#include "jetpinn/jetpinn.hpp"
#include "jetpinn/output.hpp"
#include "testing.hpp"
#include "workspace.hpp"

namespace {

constexpr const char* endless = "beam_inverse --optimizer adam:100000000 --out out";

}  // namespace

TEST_CASE("a stopped run is not dressed as a result", "[command]") {
  const Workspace workspace;
  const Workspace::Run run = workspace.interrupt(endless, 1);
  CHECK(run.status == 1);
  CHECK_THAT(run.out, mentions("not_converged") && mentions("interrupted") && mentions("so far") &&
                          !mentions("±") && !mentions("identifiable") && !mentions("Solved") &&
                          !mentions(", checked"));
  CHECK_THAT(workspace.read("progress.txt"), mentions(" error ") && mentions(" budget "));
  CHECK_FALSE(exists(workspace.path("out/solution.csv")));
  CHECK(nlohmann::json::parse(workspace.read("out/summary.json"))["unknowns"]["E"]["std_error"]
            .is_null());
}

TEST_CASE("the time limit stops a run, which resumes", "[command]") {
  const Workspace workspace;
  const std::string limit = GENERATE("1e-9", "0.3");
  const nlohmann::json stopped = workspace.solve(std::string(endless) + " --time-limit " + limit);
  CHECK(stopped["verdict"] == "not_converged");
  CHECK_THAT(stopped["reason"].get<std::string>(), mentions("time limit"));
  CHECK(workspace.solve("beam_inverse --out out --resume")["verdict"] == "converged");
}

TEST_CASE("a solve whose time is up gives no error bars", "[solve]") {
  using namespace jetpinn;
  Problem problem;
  const Coordinate t = problem.coordinate("t", 0, 1);
  const Field u = problem.field("u");
  const Unknown k = problem.unknown("k", 2);
  problem.equation("decay", formula([](auto rate, auto c, auto level) { return rate + c * level; },
                                    u.d(t), k, u));
  problem.condition("start", at(t, 0), u, {1});
  problem.observe("readings", u, {std::vector{0.3, 0.6, 0.9}, {0.74, 0.55, 0.41}});
  Options options;
  options.method = GENERATE(Method::patches, Method::network);
  options.time_limit = 0;
  const Summary summary = solve(problem, options);
  CHECK(summary.interrupted);
  CHECK(summary.verdict == Verdict::not_converged);
  CHECK_FALSE(summary["k"].std_error);
}

TEST_CASE("the tolerance decides what counts as converged", "[command]") {
  const Workspace workspace;
  const std::string command = "sprott_forward --set T=2 --tolerance ";
  CHECK(workspace.solve(command + "1e-8")["verdict"] == "converged");
  CHECK(workspace.solve(command + "1e-20")["verdict"] == "not_converged");
}

TEST_CASE("standard output that fails loses nothing in the folder", "[command]") {
  const Workspace workspace;
  const std::string ending = GENERATE(">/dev/full", ">&-", ">&- 2>&-", "| true", "2>&1 | true");
  CAPTURE(ending);
  static_cast<void>(workspace.run("sprott_forward --set T=2 --out out " + ending));
  CHECK(nlohmann::json::parse(workspace.read("out/summary.json"))["verdict"] == "converged");
  CHECK(jetpinn::load_model(workspace.path("out/model.safetensors")).status == "converged");
}

TEST_CASE("a run clears what a killed one had staged, and no living one's", "[command]") {
  const Workspace workspace;
  const Workspace::Run run = workspace.run(
      "mkdir out; sh -c ': >out/.report.html.$$.partial'; : >out/.history.csv.$$.partial; "
      "sprott_forward --set T=2 --out out >/dev/null; ls -A out | grep partial");
  CHECK_THAT(run.out, mentions(".history.csv.") && !mentions(".report.html."));
}
