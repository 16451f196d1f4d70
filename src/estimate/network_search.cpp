#include "estimate/network_search.hpp"

#include <algorithm>
#include <exception>

#include "estimate/candidates.hpp"
#include "estimate/joint_fit.hpp"
#include "estimate/reduced_fit.hpp"
#include "jetpinn/priors.hpp"
#include "problem/terms.hpp"
#include "solve/solution_state.hpp"
#include "training/field_scales.hpp"
#include "training/network_fields.hpp"
#include "training/network_solver.hpp"
#include "training/training.hpp"

namespace jetpinn::estimate {
namespace {

/// How a network is fitted on a line, and in space, where each solve costs a thousand times more.
struct Effort {
  int starts;
  /// In multiply-adds: no wider network is tried after this much work.
  double patience;
  /// The errors below which no more work is spent on the fields: with readings, and without.
  double finest_inverse_error;
  double finest_forward_error;
  Index most_modes;
};
constexpr Effort on_line{3, 5e11, 1e-7, 5e-10, 8};
constexpr Effort in_space{1, 2e12, 2e-5, 5e-8, 1};

constexpr int levels = 3;
/// A network follows only so long a step, in any parameter, from where it is.
constexpr double longest_step = 0.5;
constexpr int most_rounds = 60;
/// Training has led to a known optimum within this many standard errors, or this change of the
/// fields. The penalty's bias makes them wide.
constexpr double known_std_errors = 2;
constexpr double known_effect = 0.1;

/// Its solution is a better start than a random one where the equations are strongly nonlinear.
Problem smoothest_through_conditions(const Problem& problem) {
  Problem simpler = problem::without(problem, Term::Role::equation);
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    priors::smooth(simpler, Field{f}, problem::coordinates_of(problem, problem.fields[f]));
  }
  return simpler;
}

class NetworkStarts {
 public:
  NetworkStarts(const Problem& problem, const analysis::Structure& structure,
                const std::vector<Stage>& stages, training::Optimizers& optimizers)
      : problem_(problem), structure_(structure), stages_(stages), optimizers_(optimizers) {}

  NetworkSearch run() {
    record_.set_budget(effort_.patience);
    const bool line = problem_.domain.is_line();
    const int count = options_.starts > 0 ? options_.starts : effort_.starts;
    const std::vector<double> given = given_start(problem_, options_);
    const std::vector<double> balanced =
        inverse_
            ? training::balanced_unknowns(
                  problem_, training::initial_model(problem_, options_, given, 0, options_.seed))
            : given;
    int turn = 0;
    for (int level = 0; level < levels; ++level) {
      for (int i = 0; i < count && wants_another(); ++i) {
        const bool own = i + level == 1 && balanced != given;
        const bool again = !inverse_ || (i == 0 && (level == 0 || count > 1));
        // In space a fit widens its own networks, and only a quick failure is repeated.
        attempt(own     ? given
                : again ? balanced
                        : scattered(problem_, balanced, turn++),
                line ? level : 0);
      }
      if (candidates_.empty()) continue;
      const Fit& best = candidates_.best();
      const bool suspect = line && inverse_ && is_poor(best);
      if ((best.converged() && !suspect) || record_.interrupted() ||
          !record_.affords(effort_.patience))
        break;
    }
    if (candidates_.empty()) std::rethrow_exception(undefined_);
    return {candidates_.ranked(), joint_};
  }

 private:
  /// Without unknowns there are no other optima to find.
  [[nodiscard]] bool wants_another() const {
    if (candidates_.empty()) return inverse_ || !undefined_;
    return !record_.interrupted() && (inverse_ || !candidates_.last().converged());
  }

  void attempt(const std::vector<double>& start, int level) {
    try {
      fit_from(start, level);
    } catch (const training::UndefinedStart&) {
      if (!undefined_) undefined_ = std::current_exception();
    }
  }

  void fit_from(const std::vector<double>& start, int level) {
    const bool has_readings = problem::has_readings(problem_);
    const bool resuming =
        attempts_ == 0 && resumed_model(options_) != nullptr && !problem_.domain.is_line();
    const bool smooth_start = attempts_++ % 2 == 1;
    loss::Model model =
        resuming ? *resumed_model(options_)
                 : training::initial_model(problem_, options_, start, level, record_.next_seed());
    const training::Sampling sampling = training::choose_sampling(problem_, model, options_);
    if (has_readings) {
      train(optimizers_, problem_, resuming ? std::vector{stages_.back()} : stages_, sampling,
            model);
      if (candidates_.is_known(model.unknown_values(), known_std_errors, known_effect)) return;
    } else if (!resuming) {
      if (smooth_start) {
        train(optimizers_, smoothest_through_conditions(problem_), {stages_.back()}, sampling,
              model);
      } else {
        warm_up(optimizers_, problem_, stages_, sampling, model);
      }
      model.set_unknowns(start);
    }
    const char* origin = resuming                             ? "earlier solution"
                         : start == problem::starts(problem_) ? "declared"
                                                              : "scattered";
    if (!joint_) {
      Fit fit = remove_bias(model, has_readings || resuming || smooth_start);
      joint_ = has_readings && fit.fields().free_modes() > effort_.most_modes;
      if (!joint_) return candidates_.add(std::move(fit), start, origin);
    }
    candidates_.add(fit_jointly(optimizers_, problem_, std::move(model)), start, origin);
  }

  Fit remove_bias(const loss::Model& model, bool trained) {
    const bool has_readings = problem::has_readings(problem_);
    const double good = 0.1 * options_.tolerance;
    const double finest =
        std::min(has_readings ? effort_.finest_inverse_error : effort_.finest_forward_error, good);
    const Problem physics = problem::without(problem::without(problem_, Term::Role::observation),
                                             Term::Role::smoothness);
    training::NetworkSolver solver(optimizers_, physics, model, trained,
                                   structure_.line && structure_.line->has_just_initial_values());
    return fit_reduced(problem_, solver,
                       {has_readings ? good : finest, finest, options_.tolerance,
                        problem_.domain.is_line(), longest_step, most_rounds, effort_.most_modes},
                       record_);
  }

  const Problem& problem_;
  const analysis::Structure& structure_;
  const std::vector<Stage>& stages_;
  training::Optimizers& optimizers_;
  const Options& options_ = optimizers_.options();
  forward::Record& record_ = optimizers_.record();
  const Effort& effort_ = problem_.domain.is_line() ? on_line : in_space;
  const bool inverse_ = !problem_.unknowns.empty() && problem::has_readings(problem_);
  bool joint_ = structure_.seeks_function;
  int attempts_ = 0;
  Candidates candidates_{problem_, problem::starts(problem_), options_.tolerance, record_};
  /// What was wrong with the first start that could not be evaluated.
  std::exception_ptr undefined_;
};

}  // namespace

NetworkSearch search_with_network(const Problem& problem, const analysis::Structure& structure,
                                  const std::vector<Stage>& stages,
                                  training::Optimizers& optimizers) {
  return NetworkStarts(problem, structure, stages, optimizers).run();
}

const loss::Model* resumed_model(const Options& options) {
  if (!options.resume) return nullptr;
  const auto* fields =
      dynamic_cast<const training::NetworkFields*>(options.resume->state().fields.get());
  return fields != nullptr && fields->pieces().size() == 1 ? &fields->model() : nullptr;
}

std::vector<double> given_start(const Problem& problem, const Options& options) {
  return options.resume ? problem::starts_from(problem, options.resume->state().fields->unknowns())
                        : problem::starts(problem);
}

}  // namespace jetpinn::estimate
