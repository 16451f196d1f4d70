#include "solve/search.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "jetpinn/priors.hpp"
#include "problem/architecture.hpp"
#include "problem/field_scales.hpp"
#include "problem/structure.hpp"
#include "solve/joint_fit.hpp"
#include "solve/refine.hpp"
#include "solve/training.hpp"

namespace jetpinn::solver {
namespace {

using problem::Model;

/// Differences of χ²: fits within the first are equally good, and within the second worth a
/// mention.
constexpr double equally_good = 0.1;
constexpr double about_as_good = 3.84;
/// A fit that leaves this much of the readings' size unexplained may be a local minimum.
constexpr double poor = 0.1;

/// Whether it is plain from the terms that the readings have to fix a whole function.
bool needs_joint_fit(const Problem& problem) {
  if (problem::has(problem, Term::Role::smoothness)) return true;
  return !problem.domain.is_line() && !problem::has(problem, Term::Role::condition);
}

/// Its solution is a better start than a random one where the equations are strongly nonlinear.
Problem smoothest_through_conditions(const Problem& problem) {
  Problem simpler = problem::without(problem, Term::Role::equation);
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    priors::smooth(simpler, Field{f}, problem::coordinates_of(problem, problem.fields[f]));
  }
  return simpler;
}

/// Within `std_errors` standard errors, or a change of the fields by `effect`, in all that is seen.
bool is_near(const Fit& fit, const std::vector<double>& values, double std_errors, double effect) {
  const Vector distances = fit.distances_to(values);
  for (Index k = 0; k < distances.size(); ++k) {
    const double change = distances[k] * std::sqrt(fit.regression.covariance(k, k));
    if (!(distances[k] <= std_errors || change * fit.regression.reach[k] <= effect)) return false;
  }
  return true;
}

class Search {
 public:
  Search(Session& session, const Problem& problem, const std::vector<Stage>& stages)
      : session_(session), problem_(problem), stages_(stages) {}

  std::vector<Fit> run() {
    const Options& options = session_.options;
    const bool on_line = problem_.domain.is_line();
    const bool inverse = !problem_.unknowns.empty() && problem::has_readings(problem_);
    const bool marches = !inverse && problem::initial_state(problem_);
    const int usual_count = on_line && !marches ? 3 : 1;
    const int count = options.starts > 0 ? options.starts : usual_count;
    const std::vector<double> given = session_.resumed
                                          ? problem::starts_from(problem_, *session_.resumed)
                                          : problem::starts(problem_);
    const std::vector<double> balanced =
        inverse ? problem::balanced_unknowns(
                      problem_, initial_model(problem_, options, given, 0, options.seed))
                : given;
    // In more than one dimension a fit widens its own networks, and only a quick failure is
    // repeated.
    const double patience = on_line ? 5e11 : 2e12;
    int turn = 0;
    for (int level = 0; level < 3; ++level) {
      for (int i = 0; i < count && wants_another(inverse); ++i) {
        const bool own = i + level == 1 && balanced != given;
        const bool again = i == 0 && (level == 0 || count > 1);
        attempt(own ? given : again ? balanced : scattered(balanced, turn++), on_line ? level : 0);
      }
      const Fit best = ranked().front();
      const bool suspect = on_line && inverse && best.regression.unexplained > poor;
      if ((best.converged() && !suspect) || session_.interrupted || session_.work > patience) break;
    }
    return ranked();
  }

 private:
  /// Without unknowns there are no other optima to find.
  [[nodiscard]] bool wants_another(bool inverse) const {
    if (fits_.empty()) return true;
    return !session_.interrupted && (inverse || !fits_.back().converged());
  }

  /// Alternately up and down, a free unknown with either sign, and further out each time round.
  [[nodiscard]] std::vector<double> scattered(std::vector<double> start, int turn) const {
    const int lap = turn / 2;
    for (int k = 0; k < static_cast<int>(start.size()) && problem::has_readings(problem_); ++k) {
      const problem::UnknownMap map{problem_.unknowns[k].bounds};
      const double sign = (turn + k * lap) % 2 == 0 ? 1 : -1;
      const double distance = 1.5 + 0.5 * (lap % 6);
      start[k] = map.is_free() ? sign * (start[k] != 0 ? start[k] : 0.5) * std::exp(distance - 0.75)
                               : map.value(map.parameter(start[k]) + sign * distance);
    }
    return start;
  }

  void attempt(const std::vector<double>& start, int level) {
    const bool resuming = session_.resumed && !problem_.domain.is_line();
    Model model =
        resuming ? *std::exchange(session_.resumed, std::nullopt)
                 : initial_model(problem_, session_.options, start, level, session_.next_seed());
    const problem::Sampling sampling = problem::choose_sampling(problem_, model, session_.options);
    const bool smooth_start = fits_.size() % 2 == 1;
    if (problem::has_readings(problem_)) {
      train(session_, problem_, resuming ? std::vector{stages_.back()} : stages_, sampling, model);
      if (is_known(model.unknown_values(), 2, 0.1)) return;
    } else if (!resuming) {
      if (!smooth_start) {
        warm_up(session_, problem_, stages_, sampling, model);
      } else {
        train(session_, smoothest_through_conditions(problem_), {stages_.back()}, sampling, model);
      }
      model.set_unknowns(start);
    }
    std::optional<Fit> fit;
    if (!joint_)
      fit = refine(session_, problem_, model,
                   problem::has_readings(problem_) || resuming || smooth_start);
    joint_ = !fit;
    if (!fit) fit = fit_jointly(session_, problem_, std::move(model));
    if (fit->converged() && has_run_off(*fit, start)) {
      fit->failure =
          "No start led to a fit that explains the readings. Try other starts, or check the model.";
    }
    if (!fit->converged() || !is_known(fit->unknowns(), 1, 1e-3)) fits_.push_back(std::move(*fit));
  }

  /// An unknown that slid to where nothing depends on it only seems not identifiable.
  static bool has_run_off(const Fit& fit, const std::vector<double>& start) {
    const Model& model = fit.pieces.front().model;
    for (Index k = 0; fit.regression.unexplained > poor && k < static_cast<Index>(start.size());
         ++k) {
      const double moved =
          model.parameters[model.weight_count() + k] - model.unknowns[k].parameter(start[k]);
      if (std::abs(moved) > 1 &&
          !fit.regression.determines(Vector::Unit(fit.regression.reach.size(), k)))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool is_known(const std::vector<double>& values, double std_errors,
                              double effect) const {
    return std::any_of(fits_.begin(), fits_.end(), [&](const Fit& known) {
      const bool doubtful =
          known.regression.blind.cols() > 0 && known.regression.unexplained > poor;
      return known.converged() && !doubtful && is_near(known, values, std_errors, effect);
    });
  }

  [[nodiscard]] double distance_from_start(const Fit& fit) const {
    double sum = 0;
    for (std::size_t k = 0; k < problem_.unknowns.size(); ++k) {
      const auto& [name, start, bounds] = problem_.unknowns[k];
      const problem::UnknownMap map{bounds, start != 0 ? std::abs(start) : 1};
      sum += std::pow(map.parameter(fit.unknowns()[k]) - map.parameter(start), 2);
    }
    return sum;
  }

  [[nodiscard]] std::vector<Fit> ranked() const {
    // An accurate solution that fits clearly better is evidence against a converged one, even if
    // its own steps never settled.
    const auto score = [&](const Fit& fit) {
      const bool credible = fit.converged() || fit.error < session_.options.tolerance;
      if (!credible || std::isnan(fit.regression.deviance)) return HUGE_VAL;
      return fit.regression.deviance + (fit.converged() ? 0 : 1);
    };
    double lowest = HUGE_VAL;
    for (const Fit& fit : fits_) lowest = std::min(lowest, score(fit));
    const auto key = [&](const Fit& fit) {
      const bool best = fit.converged() && score(fit) < lowest + equally_good;
      return std::tuple(!best, best ? distance_from_start(fit) : score(fit), fit.error);
    };
    std::vector<Fit> fits = fits_;
    std::stable_sort(fits.begin(), fits.end(),
                     [&](const Fit& a, const Fit& b) { return key(a) < key(b); });
    const auto is_worse = [&](const Fit& fit) {
      return !fit.converged() || fit.regression.blind.cols() > 0 ||
             score(fit) > lowest + about_as_good;
    };
    fits.erase(std::remove_if(fits.begin() + 1, fits.end(), is_worse), fits.end());
    return fits;
  }

  Session& session_;
  const Problem& problem_;
  const std::vector<Stage>& stages_;
  bool joint_ = problem::has_readings(problem_) && needs_joint_fit(problem_);
  std::vector<Fit> fits_;
};

}  // namespace

std::vector<Fit> search(Session& session, const Problem& problem,
                        const std::vector<Stage>& stages) {
  return Search(session, problem, stages).run();
}

}  // namespace jetpinn::solver
