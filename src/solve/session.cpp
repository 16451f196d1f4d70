#include "solve/session.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "geometry/landmarks.hpp"
#include "optimize/adam.hpp"
#include "optimize/lbfgs.hpp"
#include "optimize/normal_equations.hpp"
#include "parallel/ranks.hpp"
#include "solve/solution_state.hpp"

namespace jetpinn::solver {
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

network::KernelOptions Session::kernels(Optimizer optimizer) const {
  const bool single = options.precision == Precision::float32 ||
                      (options.precision == Precision::mixed && optimizer == Optimizer::adam);
  return {single, options.gradient};
}

optimize::Outcome Session::adam(optimize::Objective& objective, problem::Loss& loss,
                                problem::Model& model, int iterations) {
  const optimize::AdamSettings settings{
      iterations,
      {{model.weight_count(), options.adam.rate}, {loss.size(), options.adam.unknown_rate}},
      schedule_of(options.adam.schedule)};
  return record(
      Optimizer::adam,
      optimize::adam(objective, settings, model.parameters.data(), monitor(Optimizer::adam, model)),
      loss, model);
}

optimize::Outcome Session::lbfgs(problem::Loss& loss, problem::Model& model, int iterations) {
  int pairs = options.lbfgs.history;
  if (pairs == 0) {
    pairs = problem_.domain.is_line()
                ? 50
                : std::clamp(static_cast<int>(600'000 / loss.size()), 50, 300);
  }
  const optimize::LbfgsSettings settings{iterations, options.lbfgs.evaluations, pairs,
                                         options.lbfgs.gradient_tolerance};
  return record(
      Optimizer::lbfgs,
      optimize::lbfgs(loss, settings, model.parameters.data(), monitor(Optimizer::lbfgs, model)),
      loss, model);
}

optimize::Outcome Session::gauss_newton(problem::Loss& loss, problem::Model& model,
                                        const optimize::MarquardtSettings& settings,
                                        double& damping) {
  const optimize::Outcome outcome = optimize::levenberg_marquardt(
      loss, settings, model.parameters.data(), damping, monitor(Optimizer::gauss_newton, model));
  work += outcome.iterations * static_cast<double>(loss.rows()) * std::pow(settings.columns, 2);
  return record(Optimizer::gauss_newton, outcome, loss, model);
}

std::string Session::too_large(optimize::Index rows, optimize::Index columns) const {
  const double bytes = optimize::NormalEquations::bytes(rows, columns);
  if (bytes <= options.memory_limit) return "";
  return fmt::format("{} parameters need {:.0f} MB, over the limit of {:.0f} MB; left to L-BFGS",
                     columns, bytes / 1e6, options.memory_limit / 1e6);
}

optimize::Monitor Session::monitor(Optimizer optimizer, const problem::Model& model) {
  constexpr std::size_t longest_history = 1024;
  return [this, optimizer, &model](int /*iteration*/, double loss, const double* x) {
    Progress progress{optimizer, ++iterations_, loss, model.unknown_values(x)};
    // Gauss-Newton's few iterations do most of the work, so they are not thinned with the others.
    const bool kept = iterations_ % history_stride_ == 0 || optimizer == Optimizer::gauss_newton;
    if (kept) history.push_back(progress);
    if (history.size() == longest_history) {
      for (std::size_t i = 1; i < longest_history / 2; ++i) history[i] = history[2 * i];
      history.resize(longest_history / 2);
      history_stride_ = std::min(2 * history_stride_, 1 << 20);
    }
    const auto snapshot = [&] {
      Piece piece{model};
      std::copy_n(x, model.parameters.size(), piece.model.parameters.begin());
      return make_solution(problem_, {piece}, std::nullopt);
    };
    progress.snapshot = std::cref(snapshot);
    if (options.progress && !interrupted) {
      const parallel::Scope alone;
      interrupted = !options.progress(progress);
    }
    interrupted = parallel::on_any_rank(interrupted);
    return !interrupted;
  };
}

optimize::Outcome Session::record(Optimizer optimizer, optimize::Outcome outcome,
                                  problem::Loss& loss, const problem::Model& model) {
  if (std::isinf(outcome.loss)) {
    // Later on, this is one failed attempt among others.
    if (stages.empty()) loss.explain_undefined(model.parameters.data());
    return outcome;
  }
  if (stages.empty() || stages.back().optimizer != optimizer)
    stages.push_back({optimizer, 0, 0, ""});
  StageReport& stage = stages.back();
  stage.iterations += outcome.iterations;
  stage.loss = outcome.loss;
  stage.stop_reason = outcome.stop_reason;
  return outcome;
}

}  // namespace jetpinn::solver
