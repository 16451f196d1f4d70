#include "optimize/adam.hpp"

#include <cmath>
#include <limits>

#include <Eigen/Core>

namespace jetpinn::optimize {

Outcome adam(Objective& objective, const AdamSettings& settings, double* x,
             const Monitor& monitor) {
  constexpr double mean_decay = 0.9;
  constexpr double square_decay = 0.999;
  constexpr double epsilon = 1e-8;
  constexpr int max_retreats = 10;

  Eigen::Map<Eigen::ArrayXd> best(x, objective.size());
  Eigen::ArrayXd point = best;
  Eigen::ArrayXd gradient(best.size());
  Eigen::ArrayXd mean = Eigen::ArrayXd::Zero(best.size());
  Eigen::ArrayXd square = mean;
  Outcome outcome{0, std::numeric_limits<double>::infinity(), stop::iterations};
  int retreats = 0;

  for (;; ++outcome.iterations) {
    const double loss = objective.evaluate(point.data(), gradient.data());
    const bool defined = std::isfinite(loss + gradient.sum());
    if (defined && loss < outcome.loss) {
      outcome.loss = loss;
      best = point;
    }
    if (!defined && (outcome.iterations == 0 || ++retreats > max_retreats)) {
      outcome.stop_reason = stop::undefined;
      break;
    }
    if (outcome.iterations > 0 && monitor && !monitor(outcome.iterations, outcome.loss, x)) {
      outcome.stop_reason = stop::interrupted;
      break;
    }
    if (outcome.iterations == settings.iterations) break;
    if (!defined) {
      point = best;
      continue;
    }

    mean = mean_decay * mean + (1 - mean_decay) * gradient;
    square = square_decay * square + (1 - square_decay) * gradient.square();
    const int step = outcome.iterations + 1;
    const double done = static_cast<double>(outcome.iterations) / settings.iterations;
    const double square_bias = std::sqrt(1 - std::pow(square_decay, step));
    const double factor = std::ldexp(settings.schedule ? settings.schedule(done) : 1, -retreats) *
                          square_bias / (1 - std::pow(mean_decay, step));
    Index i = 0;
    for (const auto [end, rate] : settings.groups) {
      for (; i < end; ++i) {
        point[i] -= rate * factor * mean[i] / (std::sqrt(square[i]) + epsilon * square_bias);
      }
    }
  }
  return outcome;
}

}  // namespace jetpinn::optimize
