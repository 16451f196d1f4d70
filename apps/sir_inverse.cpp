// An epidemic in a population of N: S' = −βSI/N, I' = βSI/N − γI, R' = γI.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "front/integrate.hpp"
#include "front/lab.hpp"
#include "jetpinn/jetpinn.hpp"

namespace {

using namespace jetpinn;

template <class Scalar>
std::array<Scalar, 3> rates(Scalar S, Scalar I, Scalar beta, Scalar gamma, double N) {
  const Scalar infections = beta * S * I / N;
  return {-infections, infections - gamma * I, gamma * I};
}

/// One compartment of the lab's true epidemic.
std::vector<double> truth(int compartment, const std::array<double, 3>& start, double N,
                          const std::vector<double>& times) {
  const std::vector<double> states = front::integrate(
      [=](const auto& now) { return rates(now[0], now[1], 0.3, 0.1, N); }, start, times);
  std::vector<double> values;
  for (std::size_t i = compartment; i < states.size(); i += 3) values.push_back(states[i]);
  return values;
}

void build(front::Lab& lab) {
  const double N = lab.setting("N", 1, positive);
  const double I0 = lab.setting("I0", lab.table && N > 1 ? 1 : 0.01 * N, {0, N});
  const double S0 = lab.setting("S0", N - I0, {0, (N - I0) * (1 + 1e-12)});
  const double end = lab.setting("T", lab.last_reading(100), positive);
  const std::array<double, 3> start{S0, I0, std::max(N - S0 - I0, 0.0)};
  lab.refuse_far_above(N, "the population; for head counts, give --set N=...");
  if (lab.table) lab.notes.push_back(fmt::format("The epidemic starts at t = 0, in N = {:g}.", N));

  Problem& problem = lab.problem;
  const Coordinate t = problem.coordinate("t", 0, end);
  const Field S = problem.field("S");
  const Field I = problem.field("I", {{}, true});
  const Field R = problem.field("R");
  const Unknown beta = problem.unknown("beta", lab.setting("beta", 0.2, positive), positive);
  const Unknown gamma = problem.unknown("gamma", lab.setting("gamma", 0.2, positive), positive);

  const auto balance = [=](auto dS, auto dI, auto dR, auto s, auto i, auto b, auto g) {
    const auto slope = rates(s, i, b, g, N);
    return std::array{dS - slope[0], dI - slope[1], dR - slope[2]};
  };
  Term& epidemic =
      problem.equation("the epidemic", formula(balance, S.d(t), I.d(t), R.d(t), S, I, beta, gamma));
  // Unless S0 is set, everyone who is not infected at first is susceptible.
  const auto at_first = [=, S0_is_set = lab.flags.settings.count("S0") > 0](auto s, auto i, auto r,
                                                                            auto i0) {
    const auto s0 = S0_is_set ? S0 + 0.0 * i0 : N - i0;
    return std::array{s - s0, i - i0, r - (N - i0 - s0)};
  };
  Term& first = problem.condition("the start", at(t, 0),
                                  formula(at_first, S, I, R, lab.first_level("I0", I0, {0, N})));
  problem.derive("R0", formula([](auto b, auto g) { return b / g; }, beta, gamma));

  Term& readings = lab.observe(I, [&] {
    const std::vector<double> days = evenly_spaced(0, end, 20);
    std::vector<double> counts = lab.with_noise(truth(1, start, N, days), 0.002 * N);
    for (double& count : counts) count = std::clamp(count, 0.0, N);
    return Readings{days, counts};
  });
  const std::vector<double> grid = evenly_spaced(0, end, 500);
  for (const Field& field : {S, I, R}) {
    lab.score({problem.fields[field.index].name, field, grid, truth(field.index, start, N, grid)});
  }

  if (!lab.published) return;
  if (N != 1) throw InputError("--recipe lab has sigmoid outputs, so it needs fractions: N = 1");
  const auto with_total = [=](auto dS, auto dI, auto dR, auto s, auto i, auto r, auto b, auto g) {
    const auto misses = balance(dS, dI, dR, s, i, b, g);
    return std::array{misses[0], misses[1], misses[2], s + i + r - 1.0};
  };
  epidemic.formula = formula(with_total, S.d(t), I.d(t), R.d(t), S, I, R, beta, gamma);
  first.weight = readings.weight = 10;
  lab.follow_recipe({{64, 64, 64},
                     Activation::tanh,
                     Activation::sigmoid,
                     Initialization::fan_in_uniform,
                     {Feature::scaled(t.axis, 0, end)}},
                    1e-3, 10000);
  lab.options.points = 200;
  lab.then_lbfgs();
}

}  // namespace

int main(int argc, char** argv) {
  return front::lab_main({"sir_inverse",
                          "Finds an epidemic's rates beta and gamma. --set takes beta, gamma, the "
                          "population N, the first counts I0 and S0, and the last time T.",
                          {"data"},
                          {"t"},
                          {"S", "I", "R"},
                          build},
                         argc, argv);
}
