#include <cmath>
#include <regex>

#include <nlohmann/json.hpp>

#include "jetpinn/mpi.hpp"
#include "jetpinn/solve.hpp"
#include "optimize/normal_equations.hpp"
#include "parallel/context.hpp"
#include "tangle.hpp"
#include "testing.hpp"
#include "training/architecture.hpp"
#include "training/training.hpp"
#include "workspace.hpp"

using namespace jetpinn;

namespace {

std::string mpirun(int ranks) {
  return "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
         "OMPI_MCA_rmaps_base_oversubscribe=1 timeout 300 mpirun -n " +
         std::to_string(ranks) + " ";
}

void check_shared_step(const Placement& placement) {
  const Problem statement = tangle();
  const Options options = options_for(GradientMode::adjoint, Activation::tanh, true);
  const loss::Model model =
      training::initial_model(statement, options, problem::starts(statement), 0, 0);
  const auto terms = training::scaled_terms(statement, model, {1201});
  const auto change_in = [&](const parallel::Context& context) -> Vector {
    const parallel::Scope scope(context);
    loss::Loss loss(model, statement.domain, terms);
    optimize::NormalEquations equations(loss, loss.size());
    equations.linearize(model.parameters.data(), optimize::NormalEquations::Form::columns);
    CHECK(equations.jacobian().share().is_partial == (context.placement.ranks != nullptr));
    REQUIRE(equations.factor(1e-6 * equations.trace()));
    Vector rows(loss.rows());
    loss.residuals(model.parameters.data(), rows.data());
    return equations.jacobian().times(equations.step(rows));
  };
  const Vector alone = change_in({{Device::host}});
  CHECK((change_in({placement}) - alone).norm() < 1e-8 * alone.norm());
}

}  // namespace

TEST_CASE("the library on the ranks of a communicator", "[.on-ranks]") {
  MPI_Init(nullptr, nullptr);
  Options options;
  const auto ranks = options.placement.ranks = communicator(MPI_COMM_WORLD);
  const int rank = ranks->rank();
  check_shared_step({Device::host, {}, {}, ranks});
  check_shared_step({Device::accelerator, {}, {}, ranks});

  const Readings own = rank == 1 ? Readings{} : Readings{{2, {0.5, 0.25 * rank}}, {1.0 + rank}};
  CHECK(gather(ranks, own).points.coordinates == std::vector<double>{0.5, 0, 0.5, 0.5});
  CHECK(gather(ranks, own).values == std::vector<double>{1, 3});

  Problem different = tangle();
  different.terms.back().weight += rank;
  CHECK_THROWS_WITH(solve(different, options), mentions("different problems"));

  if (rank == 2) {
    options.progress = [](const Progress& progress) {
      return progress.iteration < 3 ? true : throw std::runtime_error("a lone failure");
    };
  }
  CHECK_THROWS_WITH(solve(tangle(), options), mentions("a lone failure"));

  Problem line;
  line.equation("flat", line.field("u").d(line.coordinate("x", 0, 1)));
  options.progress = [&](const Progress&) { return rank != 1; };
  CHECK(solve(line, options).interrupted);
  MPI_Finalize();
}

TEST_CASE("three ranks share sums, readings, errors and interruptions", "[mpi]") {
  const Workspace::Run run =
      Workspace().run("OMP_NUM_THREADS=1 " + mpirun(3) + "jetpinn_tests '[.on-ranks]'");
  CAPTURE(run.out, run.err);
  CHECK(run.status == 0);
  CHECK_THAT(run.out, mentions("All tests passed"));
}

TEST_CASE("one, two and three ranks give the same loss and estimates", "[mpi]") {
  const Workspace workspace;
  const auto loss = [&](int ranks) {
    const Workspace::Run run = workspace.run(
        mpirun(ranks) + "plate_inverse --optimizer adam:30 --precision float64 --json");
    return run.json()["stages"][0]["loss"].get<double>();
  };
  const double one = loss(1);
  const nlohmann::json alone = workspace.solve(mpirun(1) + "cylinder_inverse")["unknowns"];
  for (const int ranks : {2, 3}) {
    CHECK(loss(ranks) == near(one, 1e-9));
    const nlohmann::json shared = workspace.solve(mpirun(ranks) + "cylinder_inverse --out out");
    CHECK(nlohmann::json::parse(workspace.read("out/summary.json")) == shared);
    for (const char* name : {"rho", "mu"}) {
      CHECK(shared["unknowns"][name]["value"].get<double>() == near(alone[name]["value"], 1e-3));
    }
  }
}

TEST_CASE("ranks share out experiments, and find the same fit", "[mpi]") {
  const Workspace workspace;
  std::string table = "id,t,u\n";
  for (int id = 1; id <= 7; ++id) {
    for (int t = 1; t <= 40; ++t) {
      table += std::to_string(id) + "," + std::to_string(t) + "," +
               std::to_string(id * std::cos(2 * t) + 0.01 * std::sin(id + t * t)) + "\n";
    }
  }
  workspace.write("data.csv", table);
  workspace.write("p.toml", R"(
fields = ["u"]
equations = ["u_tt = -w^2*u"]
domain = { t = [0, 40] }
experiments = { by = "id" }
unknowns = { w = { start = 2.01, min = 1.9, max = 2.1 }, a = { start = 3, each = true } }
conditions = [{ at = "t = 0", hold = ["u = a", "u_t = 0"] }]
data = [{ file = "data.csv" }])");
  const nlohmann::json alone = workspace.solve("jetpinn solve p.toml");
  CHECK(alone["unknowns"]["a[5]"]["value"].get<double>() == near(5, 1e-2));
  CHECK(workspace.solve("OMP_NUM_THREADS=1 " + mpirun(3) + "jetpinn solve p.toml")["unknowns"] ==
        alone["unknowns"]);
}

TEST_CASE("an error on one rank ends them all, and one on all is printed once", "[mpi]") {
  const Workspace workspace;
  const Workspace::Run one =
      workspace.run(mpirun(1) + "beam_inverse : -n 1 beam_inverse --data none.csv");
  CHECK(one.status == 2);
  CHECK_THAT(one.err, mentions("rank 1: beam_inverse: cannot read none.csv"));
  const Workspace::Run all = workspace.run(mpirun(2) + "beam_inverse --set L=-1");
  CHECK(all.status == 2);
  CHECK(all.err.find("greater than 0") == all.err.rfind("greater than 0"));
  CHECK_THAT(all.err, mentions("greater than 0"));
}

TEST_CASE("the example host code gets its diffusivity back", "[mpi]") {
  const Workspace::Run run =
      Workspace().run("OMP_PROC_BIND=false OMP_NUM_THREADS=1 " + mpirun(2) + "heat");
  std::smatch found;
  REQUIRE(std::regex_search(run.out, found,
                            std::regex(R"(^converged: k = (\S+), and the fit is (\S+))")));
  CHECK(std::stod(found[1]) == near(0.3, 1e-3));
  CHECK(std::stod(found[2]) < 1e-4);
}
