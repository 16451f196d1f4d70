#include "solve/training.hpp"

#include <algorithm>
#include <cmath>

#include "problem/architecture.hpp"
#include "problem/field_scales.hpp"
#include "problem/structure.hpp"

namespace jetpinn::solver {
namespace {

using problem::Loss;
using problem::Model;
using problem::Sampling;

/// Draws each equation's points afresh for every evaluation.
class Redrawing final : public optimize::Objective {
 public:
  Redrawing(Session& session, const Problem& problem, Loss& loss, Sampling sampling)
      : session_(session), problem_(problem), loss_(loss), sampling_(sampling) {}

  [[nodiscard]] optimize::Index size() const override { return loss_.size(); }

  double evaluate(const double* x, double* gradient) override {
    sampling_.seed = session_.next_seed();
    for (int t = 0; t < static_cast<int>(problem_.terms.size()); ++t) {
      if (problem_.terms[t].role != Term::Role::equation) continue;
      loss_.replace_points(t, problem::place(problem_.domain, problem_.terms[t], sampling_).points);
    }
    return loss_.evaluate(x, gradient);
  }

 private:
  Session& session_;
  const Problem& problem_;
  Loss& loss_;
  Sampling sampling_;
};

/// Rows that draw each unknown's parameter to where it now is. While the physics is light, unknowns
/// would otherwise run to a bound, where their gradient vanishes and they stay.
problem::LossTerm tether(const Model& model, const Domain& domain, double strength) {
  std::vector<Formula> unknowns;
  unknowns.reserve(model.unknowns.size());
  for (int k = 0; k < static_cast<int>(model.unknowns.size()); ++k)
    unknowns.emplace_back(Unknown{k});
  const auto parameters = [maps = model.unknowns](int /*count*/, const double* values, double* out,
                                                  double* partials) {
    std::fill_n(partials, maps.size() * maps.size(), 0.0);
    for (std::size_t k = 0; k < maps.size(); ++k) {
      out[k] = maps[k].parameter(values[k]);
      partials[k * (maps.size() + 1)] = 1 / maps[k].slope(out[k]);
    }
  };
  return {"the tether",
          {Formula(unknowns), static_cast<int>(unknowns.size()), parameters},
          {domain.dimension(), std::vector<double>(domain.dimension())},
          {model.parameters.begin() + model.weight_count(), model.parameters.end()},
          std::vector<double>(unknowns.size(), strength)};
}

class Trainer {
 public:
  Trainer(Session& session, const Problem& problem, const Sampling& sampling, Model& model)
      : session_(session), problem_(problem), sampling_(sampling), model_(model) {}

  /// Runs the stage once for each weight, sharing out its iterations.
  void run(Stage stage, const std::vector<double>& weights, bool brief) {
    const int rungs = static_cast<int>(weights.size());
    const int total =
        stage.iterations > 0 ? stage.iterations : budget(stage.optimizer, rungs, brief);
    for (int rung = 0; rung < rungs && !session_.interrupted; ++rung) {
      const int iterations =
          static_cast<int>(total * (rung + 1LL) / rungs - 1LL * total * rung / rungs);
      if (iterations == 0) continue;
      if (session_.options.scale && rung > 0) {
        problem::rescale_fields(problem_.domain, model_);
        // By the last rung, the unknowns are near enough to say how thick a layer is.
        if (rung + 1 == rungs) problem::add_layers(problem_, session_.options, model_);
      }
      Loss loss(model_, problem_.domain, terms_at(weights[rung], rung > 0),
                session_.kernels(stage.optimizer));
      if (stage.optimizer == Optimizer::gauss_newton) {
        const std::string refusal = session_.too_large(loss.rows(), loss.size());
        if (!refusal.empty()) {
          leave_to_lbfgs(loss, refusal, weights);
          return;
        }
      }
      run_once(stage, iterations, loss);
    }
  }

 private:
  [[nodiscard]] int budget(Optimizer optimizer, int rungs, bool brief) const {
    const bool on_line = problem_.domain.is_line();
    if (optimizer == Optimizer::gauss_newton) {
      if (!on_line) return 8 * rungs;
      return (problem::has_readings(problem_) ? 30 : 100) * rungs;
    }
    // A longer warm-up saves Gauss-Newton less time than it takes.
    if (brief) return optimizer == Optimizer::adam ? 30 : 10;
    if (optimizer == Optimizer::adam) return 2000;
    if (on_line) return 10'000;
    return problem_.fields.size() == 1 ? 20'000 : 36'000;
  }

  std::vector<problem::LossTerm> terms_at(double weight, bool trained) {
    problem::Weights weights{weight};
    // Only a ladder that nothing follows climbs this high in space.
    if (weight > 1 && !problem_.domain.is_line()) weights.guard = 1;
    constexpr double pull = 0.03;
    Sampling sampling = sampling_;
    if (trained && !problem_.domain.is_line()) {
      sampling.seed = session_.next_seed();
      sampling.follow_residual = true;
    }
    std::vector<problem::LossTerm> terms =
        training_terms(problem_, model_, session_.options, sampling, weights);
    if (weight <= 1 && session_.options.scale && problem::has_readings(problem_) &&
        !model_.unknowns.empty()) {
      terms.push_back(tether(model_, problem_.domain, pull * std::sqrt(weight)));
    }
    return terms;
  }

  void leave_to_lbfgs(Loss& loss, const std::string& refusal, const std::vector<double>& weights) {
    std::vector<double> gradient(loss.size());
    session_.stages.push_back({Optimizer::gauss_newton, 0,
                               loss.evaluate(model_.parameters.data(), gradient.data()), refusal});
    run({Optimizer::lbfgs}, weights, false);
  }

  void run_once(Stage stage, int iterations, Loss& loss) {
    if (stage.optimizer == Optimizer::adam) {
      Redrawing redrawing(session_, problem_, loss, sampling_);
      optimize::Objective& fixed = loss;
      session_.adam(session_.options.redraw ? redrawing : fixed, loss, model_, iterations);
    } else if (stage.optimizer == Optimizer::lbfgs) {
      session_.lbfgs(loss, model_, iterations);
    } else {
      // A counted stage is not cut short.
      double least_progress = problem_.domain.is_line() ? 0.1 : 0.01;
      if (stage.iterations > 0) least_progress = 0;
      session_.gauss_newton(loss, model_, {iterations, loss.size(), 1e-12, least_progress},
                            damping_);
    }
  }

  Session& session_;
  const Problem& problem_;
  const Sampling& sampling_;
  Model& model_;
  double damping_ = optimize::first_damping;
};

std::vector<double> physics_weights(const Problem& problem, const Options& options,
                                    Optimizer last) {
  if (!options.scale) return {1};
  if (!problem::has_readings(problem)) return {1, 1};
  // With no conditions to lead the way, the fields have to find the readings first.
  if (!problem.domain.is_line() && !problem::has(problem, Term::Role::condition)) {
    return {1e-4, 1e-3, 1e-2, 0.1, 0.3};
  }
  if (!problem.domain.is_line()) {
    // Nothing after L-BFGS removes the penalty's bias, so it has to end stiffer. Each rung
    // draws fresh points, which leaves less of the residual between them.
    return last == Optimizer::gauss_newton ? std::vector{0.1, 0.1, 0.3, 1.0}
                                           : std::vector{0.1, 1.0, 2.0, 2.0, 2.0, 2.0};
  }
  return {0.1, 1.0, 10.0};
}

}  // namespace

Model initial_model(const Problem& problem, const Options& options,
                    const std::vector<double>& start, int level, std::uint64_t seed) {
  Model model = problem::make_model(problem, options, start, level, seed);
  if (options.scale) problem::guess_field_scales(problem, model);
  return model;
}

std::vector<problem::LossTerm> training_terms(const Problem& problem, const Model& model,
                                              const Options& options, const Sampling& sampling,
                                              problem::Weights weights) {
  if (options.scale) return problem::scaled_terms(problem, model, sampling, weights);
  Sampling whole = sampling;
  whole.most_readings = 0;
  std::vector<problem::LossTerm> terms;
  for (const Term& term : problem.terms) terms.push_back(place(problem.domain, term, whole));
  return terms;
}

void warm_up(Session& session, const Problem& problem, const std::vector<Stage>& stages,
             const Sampling& sampling, Model& model) {
  const bool brief = stages.back().optimizer == Optimizer::gauss_newton;
  const double weight = physics_weights(problem, session.options, stages.back().optimizer).front();
  for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
    Trainer(session, problem, sampling, model).run(stages[i], {weight}, brief);
  }
}

void train(Session& session, const Problem& problem, const std::vector<Stage>& stages,
           const Sampling& sampling, Model& model) {
  warm_up(session, problem, stages, sampling, model);
  Trainer(session, problem, sampling, model)
      .run(stages.back(), physics_weights(problem, session.options, stages.back().optimizer),
           false);
}

}  // namespace jetpinn::solver
