// How fast does a cup of tea cool, and how warm is the room?
#include <iostream>

#include <jetpinn/jetpinn.hpp>

int main() {
  const jetpinn::Runtime runtime;
  jetpinn::Problem problem;
  const auto t = problem.coordinate("t", 0, 30);
  const auto T = problem.field("T");
  const auto k = problem.unknown("k", 1, jetpinn::positive);
  const auto room = problem.unknown("room", 10);

  const auto newton = [](auto slope, auto tea, auto rate, auto air) {
    return slope + rate * (tea - air);
  };
  problem.equation("cooling", jetpinn::formula(newton, T.d(t), T, k, room));
  problem.condition("poured", at(t, 0), T, {90});
  problem.observe("thermometer", T, {{2, 5, 10, 15, 20, 30}, {80.9, 69.4, 55.5, 44.9, 38.2, 29.4}});

  const jetpinn::Summary summary = jetpinn::solve(problem);
  std::cout << jetpinn::to_text({"Tea", problem}, summary);
  return summary.verdict == jetpinn::Verdict::converged ? 0 : 1;
}
