#include "training/optimizers.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "geometry/landmarks.hpp"
#include "optimize/adam.hpp"
#include "optimize/lbfgs.hpp"
#include "optimize/normal_equations.hpp"
#include "training/network_fields.hpp"

namespace jetpinn::training {
namespace {

std::function<double(double)> schedule_of(AdamOptions::Schedule schedule) {
  constexpr double last = 0.01;
  if (schedule == AdamOptions::Schedule::cosine) {
    return [](double done) { return last + (1 - last) * (1 + std::cos(geometry::pi * done)) / 2; };
  }
  if (schedule == AdamOptions::Schedule::exponential) {
    return [](double done) { return std::pow(last, done); };
  }
  return {};
}

}  // namespace

network::KernelOptions Optimizers::kernels(Optimizer optimizer) const {
  const bool single = options_.precision == Precision::float32 ||
                      (options_.precision == Precision::mixed && optimizer == Optimizer::adam);
  return {single, options_.gradient};
}

optimize::Outcome Optimizers::adam(optimize::Objective& objective, loss::Loss& loss,
                                   loss::Model& model, int iterations) {
  const optimize::AdamSettings settings{
      iterations,
      {{model.weight_count(), options_.adam.rate}, {loss.size(), options_.adam.unknown_rate}},
      schedule_of(options_.adam.schedule)};
  return recorded(
      Optimizer::adam,
      optimize::adam(objective, settings, model.parameters.data(), monitor(Optimizer::adam, model)),
      loss, model);
}

optimize::Outcome Optimizers::lbfgs(loss::Loss& loss, loss::Model& model, int iterations) {
  // In space an evaluation costs far more than a long history, up to this many numbers in it.
  constexpr int usual_pairs = 50;
  constexpr int most_pairs = 300;
  constexpr Index most_numbers = 600'000;
  int pairs = options_.lbfgs.history;
  if (pairs == 0) {
    pairs = problem_.domain.is_line()
                ? usual_pairs
                : std::clamp(static_cast<int>(most_numbers / loss.size()), usual_pairs, most_pairs);
  }
  const optimize::LbfgsSettings settings{iterations, options_.lbfgs.evaluations, pairs,
                                         options_.lbfgs.gradient_tolerance};
  return recorded(
      Optimizer::lbfgs,
      optimize::lbfgs(loss, settings, model.parameters.data(), monitor(Optimizer::lbfgs, model)),
      loss, model);
}

optimize::Outcome Optimizers::gauss_newton(loss::Loss& loss, loss::Model& model,
                                           const optimize::MarquardtSettings& settings,
                                           double& damping, bool yields) {
  const optimize::Monitor report = monitor(Optimizer::gauss_newton, model);
  bool has_yielded = false;
  optimize::Outcome outcome =
      optimize::levenberg_marquardt(loss, settings, model.parameters.data(), damping,
                                    [&](int iteration, double value, const double* x) {
                                      if (!report(iteration, value, x)) return false;
                                      has_yielded = yields && record_.time_is_short();
                                      return !has_yielded;
                                    });
  if (has_yielded) outcome.stop_reason = "time limit";
  record_.add_work(outcome.iterations * static_cast<double>(loss.rows()) *
                   std::pow(settings.columns, 2));
  return recorded(Optimizer::gauss_newton, outcome, loss, model);
}

std::string Optimizers::too_large(Index rows, Index columns) const {
  const double bytes = optimize::NormalEquations::bytes(rows, columns);
  if (bytes <= options_.memory_limit) return "";
  return fmt::format("{} parameters need {:.0f} MB, over the limit of {:.0f} MB; left to L-BFGS",
                     columns, bytes / 1e6, options_.memory_limit / 1e6);
}

optimize::Monitor Optimizers::monitor(Optimizer optimizer, const loss::Model& model) {
  return [this, optimizer, &model](int /*iteration*/, double loss, const double* x) {
    const auto snapshot = [&] {
      loss::Model now = model;
      std::copy_n(x, model.parameters.size(), now.parameters.begin());
      return std::make_shared<NetworkFields>(problem_.domain, std::move(now));
    };
    return record_.iterate(optimizer, loss, model.unknown_values(x), std::cref(snapshot));
  };
}

optimize::Outcome Optimizers::recorded(Optimizer optimizer, optimize::Outcome outcome,
                                       loss::Loss& loss, const loss::Model& model) {
  if (std::isfinite(outcome.loss)) {
    has_begun_ = true;
    record_.add_stage({optimizer, outcome.iterations, outcome.loss, outcome.stop_reason});
  } else if (!has_begun_) {
    // Later on, this is one failed attempt among others.
    try {
      loss.explain_undefined(model.parameters.data());
    } catch (const InputError& cause) {
      throw UndefinedStart(cause.what());
    }
  }
  return outcome;
}

}  // namespace jetpinn::training
