// Jets against tapes. Each benchmark is ORDER/WIDTH/POINTS/INPUTS/gradient|derivatives/METHOD.

#include <algorithm>
#include <cmath>
#include <map>

#include "../harness.hpp"
#include "task.hpp"

namespace jetpinn::benchmarks {
namespace {

using Method = Evaluator (*)(const Task&);

/// On the first points only, since a tape may take many seconds for all.
bool agrees_with_jets(Method method, Task task) {
  task.points = std::min(task.points, 3);
  std::vector<double> expected;
  std::vector<double> found;
  const double loss = with_jets(task)(expected);
  if (!(std::abs(method(task)(found) - loss) < 1e-9 * loss)) return false;
  double size = 0;
  for (const double slope : expected) size = std::max(size, std::abs(slope));
  return std::equal(expected.begin(), expected.end(), found.begin(), found.end(),
                    [&](double a, double b) { return std::abs(a - b) < 1e-9 * size; });
}

void add_task(const Task& task) {
  std::map<std::string, Method> methods{{"jets", with_jets}};
  if (task.with_gradient && task.points <= 1000) methods["forward-jets"] = with_forward_jets;
#ifdef JETPINN_ADOLC
  methods["adolc"] = with_adolc;
#endif
#ifdef JETPINN_LIBTORCH
  methods["libtorch"] = with_libtorch;
#endif
  std::string prefix;
  for (const int size : {task.order, task.width, task.points, task.inputs}) {
    prefix += std::to_string(size) + "/";
  }
  prefix += task.with_gradient ? "gradient/" : "derivatives/";
  for (const auto& entry : methods) {
    add(prefix + entry.first, [task, method = entry.second](benchmark::State& state) {
      if (!agrees_with_jets(method, task)) {
        state.SkipWithError("the results differ from those of the jets");
        return;
      }
      const Evaluator evaluate = method(task);
      std::vector<double> gradient;
      time(state, [&] { evaluate(gradient); });
    });
  }
}

void register_tasks() {
  // Narrow networks come first, since ADOL-C's store never shrinks and it sweeps all of it.
  for (const int width : {16, 32, 64, 256}) {
    for (const bool gradient : {false, true}) {
      add_task({4, width, 25, 1, gradient});
      if (width != 32) continue;
      for (const int order : {1, 2, 3}) add_task({order, width, 25, 1, gradient});
      for (const int order : {1, 2, 3, 4}) add_task({order, width, 1000, 1, gradient});
      for (const int inputs : {2, 3, 4}) add_task({2, width, 1000, inputs, gradient});
      add_task({2, width, 100'000, 1, gradient});
    }
  }
}

}  // namespace
}  // namespace jetpinn::benchmarks

int main(int argc, char** argv) {
  return jetpinn::benchmarks::run(argc, argv, jetpinn::benchmarks::register_tasks);
}
