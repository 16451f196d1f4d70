#include <algorithm>
#include <cmath>

#include "jetpinn/output.hpp"
#include "predict_through_views.hpp"
#include "testing.hpp"
#include "workspace.hpp"

TEST_CASE("stored models predict the numbers that they did when they were made", "[command]") {
  const auto [name, what] =
      GENERATE(table<std::string, std::string>({{"windows-v1", "y,y_t,y_tt"},
                                                {"corners-v1", "u,u_x,u_yy"},
                                                {"hole-v1", "u,u_x,u_xy"},
                                                {"layer-v1", "u,u_x"},
                                                {"input-v1", "h,q,net,k"},
                                                {"fewer-v1", "u,k,k_x,u_t"},
                                                {"patches-v2", "u,u_t,dose,k"}}));
  CAPTURE(name);
  const Workspace workspace;
  const std::string stem = source_path("tests/models/" + name);
  REQUIRE(workspace
              .run("cp " + stem + ".csv then.csv && jetpinn predict " + stem +
                   ".safetensors --at then.csv --what " + what + " >now.csv")
              .status == 0);
  const auto then = workspace.rows("then.csv");
  const auto now = workspace.rows("now.csv");
  REQUIRE(now.size() == then.size());
  for (std::size_t row = 0; row < then.size(); ++row) {
    REQUIRE(now[row].size() == then[row].size());
    for (std::size_t c = 0; c < then[row].size(); ++c) {
      CHECK(now[row][c] == within(then[row][c], 1e-10 * std::max(1.0, std::abs(then[row][c]))));
    }
  }
}

TEST_CASE("Views follow a stored model through its networks, saved again or not", "[command]") {
  const Workspace workspace;
  const std::string stem = source_path("tests/models/windows-v1");
  REQUIRE(workspace.run("cp " + stem + ".csv then.csv && cp " + stem + ".safetensors m").status ==
          0);
  jetpinn::save_model(workspace.path("again"), jetpinn::load_model(workspace.path("m")));
  for (const char* file : {"m", "again"}) {
    const jetpinn::Solution solution = jetpinn::load_model(workspace.path(file)).solution;
    for (const std::vector<double>& row : workspace.rows("then.csv")) {
      for (const auto& found : predict_through_views(solution, {jetpinn::Field{0}}, {row[0]})) {
        CHECK(found[0] == within(row[1], 1e-10));
      }
    }
  }
}
