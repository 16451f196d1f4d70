#include "jetpinn/solve.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "parallel/ranks.hpp"
#include "problem/architecture.hpp"
#include "problem/field_scales.hpp"
#include "problem/structure.hpp"
#include "solve/advice.hpp"
#include "solve/estimates.hpp"
#include "solve/linearize.hpp"
#include "solve/ranks.hpp"
#include "solve/search.hpp"
#include "solve/solution_state.hpp"
#include "solve/training.hpp"
#include "solve/verdict.hpp"

namespace jetpinn {
namespace solver {
namespace {

std::vector<Stage> default_stages() {
  return {{Optimizer::adam}, {Optimizer::lbfgs}, {Optimizer::gauss_newton}};
}

/// The model to go on from, once it is known to belong to this problem.
problem::Model resumed_model(const Solution& solution, const Problem& problem) {
  const Problem& saved = solution.declarations();
  const auto same_range = [](const Range& a, const Range& b) {
    return a.name == b.name && a.lower == b.lower && a.upper == b.upper && a.periodic == b.periodic;
  };
  const auto same_unknown = [](const UnknownDeclaration& a, const UnknownDeclaration& b) {
    return a.name == b.name && a.bounds.lower == b.bounds.lower && a.bounds.upper == b.bounds.upper;
  };
  const auto same = [](const auto& a, const auto& b, auto equal) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), equal);
  };
  if (!same(saved.domain.ranges, problem.domain.ranges, same_range) ||
      !same(saved.unknowns, problem.unknowns, same_unknown) ||
      names_of(saved.fields) != names_of(problem.fields)) {
    throw InputError(
        "the model to resume from has other coordinates, fields or unknowns than this problem");
  }
  return solution.state().pieces.front().model;
}

/// What is left of the stages after this many iterations.
std::vector<Stage> remaining(std::vector<Stage> stages, int done) {
  while (stages.size() > 1 && stages.front().iterations > 0 && stages.front().iterations <= done) {
    done -= stages.front().iterations;
    stages.erase(stages.begin());
  }
  if (stages.front().iterations > 0)
    stages.front().iterations = std::max(stages.front().iterations - done, 1);
  return stages;
}

/// What the stages reached, and the checked fits that it is judged by.
struct Result {
  std::vector<Piece> pieces;
  std::vector<Fit> fits;
  double accuracy = 0;
  std::string shortfall;
};

/// Runs nothing but the stages. An automatic fit of the same problem then tells how far they got.
Result train_then_check(Session& session, const Problem& problem, const std::vector<Stage>& stages,
                        problem::Model model) {
  constexpr double farthest = 0.8;
  const Options& options = session.options;
  train(session, problem, stages, problem::choose_sampling(problem, model, options), model);
  const std::vector<double> values = model.unknown_values();

  Problem plain = problem;
  const std::vector<double> starts = problem::starts_from(problem, model);
  for (std::size_t k = 0; k < starts.size(); ++k) plain.unknowns[k].start = starts[k];
  for (Term& term : plain.terms) {
    term.weight = 1;
    term.points = 0;
  }
  Session check(problem, {});
  check.options.seed = options.seed;
  check.options.tolerance = options.tolerance;
  check.options.starts = options.starts;
  check.interrupted = session.interrupted;
  // The check is no stage, so progress goes on showing the trained model.
  Progress last = session.history.empty() ? Progress{} : session.history.back();
  last.iteration = session.iterations();
  last.snapshot = [&] { return make_solution(problem, {{model}}, std::nullopt); };
  if (options.progress)
    check.options.progress = [&](const Progress&) { return options.progress(last); };
  Result result{{{model}}, search(check, plain, default_stages()), 0, ""};
  session.interrupted = check.interrupted;

  const Fit& fit = result.fits.front();
  const problem::LossTerm probe = probe_term(problem, fit.pieces.back().model);
  const Vector gap = probe_response(probe, problem.domain, result.pieces).col(column::value) -
                     probe_response(probe, problem.domain, fit.pieces).col(column::value);
  result.accuracy = std::hypot(gap.norm(), fit.error);
  const double distance = values.empty() ? 0 : fit.distances_to(values).maxCoeff();
  const bool has_unknowns = !values.empty() && problem::has_readings(problem);
  if (has_unknowns && !(distance <= farthest)) {
    result.shortfall = fmt::format(
        "The stages ended {:.3g} standard errors from the best fit. The default stages reach it.",
        distance);
  } else if (!(result.accuracy < (has_unknowns ? 0.1 : options.tolerance))) {
    result.shortfall = fmt::format(
        "The stages left a relative error of {:.2g} in the fields. The default stages do better.",
        result.accuracy);
  }
  return result;
}

Result run(Session& session, const Problem& problem) {
  const Options& options = session.options;
  const std::vector<Stage> stages = options.stages.empty() ? default_stages() : options.stages;
  problem::Model model = initial_model(problem, options, problem::starts(problem), 0, options.seed);
  const bool open_ended =
      stages.back().optimizer == Optimizer::gauss_newton && stages.back().iterations == 0;
  const auto size = static_cast<Index>(model.parameters.size());
  if (open_ended && options.scale && options.precision != Precision::float32 &&
      session.too_large(4 * size, size).empty()) {
    std::vector<Fit> fits = search(session, problem, stages);
    return {fits.front().pieces, fits, fits.front().error, ""};
  }
  if (session.resumed && options.resume->state().pieces.size() == 1) {
    return train_then_check(session, problem, remaining(stages, options.resumed_iterations),
                            *session.resumed);
  }
  if (options.scale && problem::has_readings(problem)) {
    model = initial_model(problem, options, problem::balanced_unknowns(problem, model), 0,
                          options.seed);
  }
  return train_then_check(session, problem, stages, std::move(model));
}

Summary solve_and_judge(const Problem& problem, const Options& options) {
  Session session(problem, options);
  if (options.resume) session.resumed = resumed_model(*options.resume, problem);
  Result result = run(session, problem);
  const Fit& fit = result.fits.front();

  Summary summary;
  summary.accuracy = result.accuracy;
  report_estimates(problem, fit, result.pieces.front().model.unknown_values(), summary);
  give_verdict(problem, fit, result.shortfall, summary);
  take_notes(problem, fit, summary);
  if (session.interrupted) {
    summary.verdict = Verdict::not_converged;
    summary.reason = "The run was interrupted.";
  }
  for (std::size_t i = 1; i < result.fits.size(); ++i) {
    summary.alternatives.push_back(result.fits[i].unknowns());
  }
  summary.noise = fit.regression.noise;
  summary.p_value = fit.regression.p_value;
  if (fit.converged()) summary.advice = advise(problem, fit);
  summary.iterations = session.iterations();
  summary.interrupted = session.interrupted;
  summary.stages = std::move(session.stages);
  summary.history = std::move(session.history);
  summary.solution = make_solution(problem, std::move(result.pieces), fit);
  return summary;
}

}  // namespace
}  // namespace solver

Summary solve(const Problem& problem, const Options& options) {
  const auto began = std::chrono::steady_clock::now();
  Summary summary;
  parallel::together(solver::agreed_context(problem, options),
                     [&] { summary = solver::solve_and_judge(problem, options); });
  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return summary;
}

}  // namespace jetpinn
