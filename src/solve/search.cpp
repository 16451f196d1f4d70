#include "solve/search.hpp"

#include <algorithm>
#include <cmath>

#include "problem/architecture.hpp"
#include "problem/field_scales.hpp"
#include "solve/plain_solver.hpp"
#include "solve/training.hpp"

namespace jetpinn::solver {
namespace {

using problem::Model;

/// In standard errors: what the last step, and the networks' own error, may still amount to.
constexpr double negligible = 0.05;
/// Differences of χ²: fits within the first are equally good, and within the second worth a
/// mention.
constexpr double equally_good = 0.1;
constexpr double about_as_good = 3.84;
constexpr int levels = 3;

Problem without_readings(const Problem& problem) {
  Problem physics{problem.domain, problem.fields, problem.unknowns, {}, {}};
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::observation) physics.terms.push_back(term);
  }
  return physics;
}

class Search {
 public:
  Search(Session& session, const Problem& problem, const std::vector<Stage>& stages)
      : session_(session),
        problem_(problem),
        physics_(without_readings(problem)),
        stages_(stages) {}

  std::vector<Fit> run() {
    const Options& options = session_.options;
    const bool inverse = !problem_.unknowns.empty() && has_readings(problem_);
    const int count = !inverse ? 1 : options.starts > 0 ? options.starts : is_line() ? 3 : 1;
    const std::vector<double> given = problem::starts(problem_);
    const std::vector<double> balanced =
        inverse ? problem::balanced_unknowns(
                      problem_, initial_model(problem_, options, given, 0, options.seed))
                : given;
    int turn = 0;
    for (int level = 0; level < levels && !finished(level); ++level) {
      for (int i = 0; i < count && !(i > 0 && session_.interrupted); ++i) {
        const bool own = i == 1 && level == 0 && balanced != given;
        attempt(i == 0 ? balanced : own ? given : scattered(balanced, turn++), level);
      }
    }
    return ranked();
  }

 private:
  [[nodiscard]] bool is_line() const { return problem_.domain.dimension() == 1; }

  [[nodiscard]] bool finished(int level) const {
    if (level == 0 || session_.interrupted) return level > 0;
    const Fit best = ranked().front();
    // A poor fit may be a local minimum, and on a line more attempts are cheap.
    const bool poor = has_readings(problem_) && best.regression.unexplained > 0.1;
    return best.converged && !(poor && is_line());
  }

  /// Alternately up and down, a free unknown with either sign, and further out each time round.
  [[nodiscard]] std::vector<double> scattered(std::vector<double> start, int turn) const {
    const int lap = turn / 2;
    for (int k = 0; k < static_cast<int>(start.size()); ++k) {
      const problem::UnknownMap map{problem_.unknowns[k].bounds};
      const double sign = (turn + k * lap) % 2 == 0 ? 1 : -1;
      const double distance = 1.5 + 0.5 * (lap % 6);
      start[k] = map.is_free() ? sign * (start[k] != 0 ? start[k] : 0.5) * std::exp(distance - 0.75)
                               : map.value(map.parameter(start[k]) + sign * distance);
    }
    return start;
  }

  void attempt(const std::vector<double>& start, int level) {
    const bool inverse = has_readings(problem_);
    Model model = initial_model(problem_, session_.options, start, level, session_.next_seed());
    const problem::Sampling sampling =
        problem::choose_sampling(problem_, model, session_.options, level);
    if (inverse) {
      train(session_, problem_, stages_, sampling, model);
      if (leads_to_known_fit(model)) return;
    } else if (stages_.size() > 1) {
      warm_up(session_, problem_, stages_, sampling, model);
      model.set_unknowns(start);
    }
    Fit fit = refine(std::move(model), level);
    const auto same = std::find_if(fits_.begin(), fits_.end(), [&](const Fit& known) {
      return known.converged && fit.converged && is_near(known, fit.unknowns(), 1, 1e-3);
    });
    if (same == fits_.end()) fits_.push_back(std::move(fit));
  }

  /// Within `std_errors` standard errors, or a change of the fields by `effect`, in all that is
  /// seen.
  static bool is_near(const Fit& fit, const std::vector<double>& values, double std_errors,
                      double effect) {
    const Model& model = fit.pieces.front().model;
    const Regression& regression = fit.regression;
    for (Index k = 0; k < static_cast<Index>(values.size()); ++k) {
      if (!regression.determines(Vector::Unit(regression.reach.size(), k))) continue;
      const double gap = std::abs(model.unknowns[k].parameter(values[k]) -
                                  model.parameters[model.weight_count() + k]);
      if (!(gap <= std_errors * std::sqrt(regression.covariance(k, k)) ||
            gap * regression.reach[k] <= effect)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool leads_to_known_fit(const Model& model) const {
    return std::any_of(fits_.begin(), fits_.end(), [&](const Fit& known) {
      return known.converged && is_near(known, model.unknown_values(), 2, 0.1);
    });
  }

  /// A soft penalty biases the unknowns, so the last steps are classical: solve the physics, then
  /// take a Gauss-Newton step on the readings alone.
  Fit refine(Model model, int level) {
    constexpr int most_rounds = 25;
    constexpr double longest_step = 0.5;
    const double tolerance = session_.options.tolerance;
    const bool inverse = has_readings(problem_);
    const double finest = inverse ? 1e-7 : 5e-10;
    double goal = inverse ? 0.1 * tolerance : finest;
    PlainSolver solver(session_, physics_, level, std::move(model));
    Fit fit;
    Vector step;
    for (int round = 0; round < most_rounds; ++round) {
      solver.solve(goal);
      Regression regression =
          regress(problem_, solver.pieces(), solver.constraints(), solver.error());
      const bool overshot = round > 0 && fit.regression.step_length > 1 &&
                            !(regression.deviance < fit.regression.deviance + equally_good) &&
                            fit.regression.step_effect > 10 * fit.error;
      if (overshot && !session_.interrupted && step.size() == regression.step.size()) {
        step /= 2;
        solver.move(-step);
        continue;
      }
      fit = {solver.pieces(), std::move(regression), solver.error()};
      const Regression& last = fit.regression;
      const bool settled = last.step_length < 0.4 * negligible ||
                           last.step_effect < std::max(fit.error, 0.1 * finest);
      const bool resolved = last.error_length < negligible;
      fit.converged = settled && fit.error < (resolved && inverse ? 10 : 1) * tolerance;
      const bool at_limit = goal <= finest || fit.error > 3 * goal;
      const bool hopeless = !(fit.error < 0.3) || !last.step.allFinite();
      if ((settled && (resolved || at_limit)) || hopeless || session_.interrupted) break;

      if (!resolved) {
        const double needed = 0.5 * negligible * fit.error / last.error_length;
        goal = std::clamp(std::max(needed, 0.01 * last.step_effect), finest, goal);
      }
      step = last.step_within(longest_step);
      solver.move(step);
    }
    fit.converged = fit.converged && !session_.interrupted;
    return fit;
  }

  [[nodiscard]] double distance_from_start(const Fit& fit) const {
    const Model& model = fit.pieces.front().model;
    double sum = 0;
    for (std::size_t k = 0; k < model.unknowns.size(); ++k) {
      const double start = problem_.unknowns[k].start;
      const problem::UnknownMap map{model.unknowns[k].bounds, start != 0 ? std::abs(start) : 1};
      sum += std::pow(map.parameter(fit.unknowns()[k]) - map.parameter(start), 2);
    }
    return sum;
  }

  [[nodiscard]] std::vector<Fit> ranked() const {
    // An accurate solution that fits better is evidence against a converged one, even if its own
    // steps never settled.
    const auto credible = [&](const Fit& fit) {
      return fit.error < 10 * session_.options.tolerance && std::isfinite(fit.regression.deviance);
    };
    double lowest = HUGE_VAL;
    for (const Fit& fit : fits_) {
      if (credible(fit))
        lowest = std::min(lowest, fit.regression.deviance + (fit.converged ? 0 : 1));
    }
    const auto key = [&](const Fit& fit) {
      const double excess = credible(fit) ? fit.regression.deviance - lowest : HUGE_VAL;
      const bool best = fit.converged && excess < equally_good;
      return std::tuple(!best, best ? distance_from_start(fit) : excess, fit.error);
    };
    std::vector<Fit> fits = fits_;
    std::stable_sort(fits.begin(), fits.end(),
                     [&](const Fit& a, const Fit& b) { return key(a) < key(b); });
    fits.erase(std::remove_if(fits.begin() + 1, fits.end(),
                              [&](const Fit& fit) {
                                return !fit.converged ||
                                       fit.regression.deviance > lowest + about_as_good;
                              }),
               fits.end());
    return fits;
  }

  Session& session_;
  const Problem& problem_;
  Problem physics_;
  const std::vector<Stage>& stages_;
  std::vector<Fit> fits_;
};

}  // namespace

double Fit::distance_to(const std::vector<double>& values) const {
  const std::vector<double> slopes = pieces.front().model.unknown_slopes();
  const std::vector<double> own = unknowns();
  double largest = 0;
  for (Index k = 0; k < static_cast<Index>(values.size()); ++k) {
    if (!regression.determines(Vector::Unit(regression.reach.size(), k))) continue;
    largest = std::max(largest, std::abs((values[k] - own[k]) / slopes[k]) /
                                    std::sqrt(regression.covariance(k, k)));
  }
  return largest;
}

std::vector<Fit> search(Session& session, const Problem& problem,
                        const std::vector<Stage>& stages) {
  return Search(session, problem, stages).run();
}

}  // namespace jetpinn::solver
