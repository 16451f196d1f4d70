#pragma once

#include <array>
#include <vector>

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>

namespace jetpinn::front {

/// A classical solution of state′ = rates(state) from time 0, at increasing times, close to
/// rounding.
template <std::size_t Size, class Rates>
std::vector<double> integrate(Rates rates, std::array<double, Size> state,
                              const std::vector<double>& times) {
  namespace odeint = boost::numeric::odeint;
  using State = std::array<double, Size>;
  auto stepper = odeint::make_controlled<odeint::runge_kutta_fehlberg78<State>>(1e-16, 1e-14);
  const auto system = [&](const State& now, State& slope, double /*time*/) { slope = rates(now); };
  std::vector<double> states;
  double from = 0;
  for (const double to : times) {
    if (to > from)
      odeint::integrate_adaptive(std::ref(stepper), system, state, from, to, to - from);
    states.insert(states.end(), state.begin(), state.end());
    from = to;
  }
  return states;
}

}  // namespace jetpinn::front
