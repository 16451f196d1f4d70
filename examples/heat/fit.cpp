#include "fit.hpp"

#include <jetpinn/jetpinn.hpp>

jetpinn::Summary fit_diffusivity(jetpinn::Readings readings, const jetpinn::Options& options) {
  jetpinn::Problem problem;
  const auto x = problem.coordinate("x", 0, 1);
  const auto t = problem.coordinate("t", 0, duration);
  const auto T = problem.field("T");
  const auto k = problem.unknown("k", 1, jetpinn::positive);
  const auto heat = [](auto rate, auto diffusivity, auto bend) {
    return rate - diffusivity * bend;
  };
  const auto start = [](auto level, double at) { return level - std::sin(M_PI * at); };
  problem.equation("heat", jetpinn::formula(heat, T.d(t), k, T.d(x, 2)));
  problem.condition("start", at(t, 0), jetpinn::formula(start, T, x));
  problem.condition("ends", at(x, {0, 1}), T);
  problem.observe("probes", T, std::move(readings));
  return jetpinn::solve(problem, options);
}
