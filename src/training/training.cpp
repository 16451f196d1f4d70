#include "training/training.hpp"

#include <algorithm>
#include <cmath>

#include "problem/terms.hpp"
#include "training/architecture.hpp"
#include "training/field_scales.hpp"

namespace jetpinn::training {
namespace {

/// Iterations of a stage that has no count. A longer warm-up saves Gauss-Newton less time than it
/// takes, and Gauss-Newton's are for each weight of the physics.
namespace iterations {
constexpr int brief_adam = 30;
constexpr int brief_lbfgs = 10;
constexpr int adam = 2000;
constexpr int lbfgs_on_line = 10'000;
constexpr int lbfgs_for_one_field = 20'000;
constexpr int lbfgs_for_systems = 36'000;
constexpr int gauss_newton_in_space = 8;
constexpr int gauss_newton_with_readings = 30;
constexpr int gauss_newton = 100;
}  // namespace iterations

/// Gauss-Newton ends at this loss, or when three iterations lower it by less than these shares.
constexpr double exact_loss = 1e-12;
constexpr double least_progress_on_line = 0.1;
constexpr double least_progress_in_space = 0.01;

/// Beside the physics: faint enough not to move an unknown that the readings fix.
constexpr double proximal_weight = 0.03;

/// Draws each equation's points afresh for every evaluation.
class Redrawing final : public optimize::Objective {
 public:
  Redrawing(Optimizers& optimizers, const Problem& problem, loss::Loss& loss, Sampling sampling)
      : optimizers_(optimizers), problem_(problem), loss_(loss), sampling_(sampling) {}

  [[nodiscard]] Index size() const override { return loss_.size(); }

  double evaluate(const double* x, double* gradient) override {
    sampling_.seed = optimizers_.record().next_seed();
    for (int t = 0; t < static_cast<int>(problem_.terms.size()); ++t) {
      if (problem_.terms[t].role != Term::Role::equation) continue;
      loss_.replace_points(t, place(problem_.domain, problem_.terms[t], sampling_).points);
    }
    return loss_.evaluate(x, gradient);
  }

 private:
  Optimizers& optimizers_;
  const Problem& problem_;
  loss::Loss& loss_;
  Sampling sampling_;
};

/// Rows that draw each unknown's parameter to where it now is. While the physics is light, unknowns
/// would otherwise run to a bound, where their gradient vanishes and they stay.
loss::LossTerm proximal_term(const loss::Model& model, const Domain& domain, double strength) {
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
  return {"the proximal term",
          {Formula(unknowns), static_cast<int>(unknowns.size()), parameters},
          {domain.dimension(), std::vector<double>(domain.dimension())},
          {model.parameters.begin() + model.weight_count(), model.parameters.end()},
          std::vector<double>(unknowns.size(), strength)};
}

class Trainer {
 public:
  Trainer(Optimizers& optimizers, const Problem& problem, const Sampling& sampling,
          loss::Model& model)
      : optimizers_(optimizers), problem_(problem), sampling_(sampling), model_(model) {}

  /// Runs the stage once for each weight, sharing out its iterations.
  void run(Stage stage, const std::vector<double>& weights, bool brief) {
    const int rungs = static_cast<int>(weights.size());
    const int total =
        stage.iterations > 0 ? stage.iterations : budget(stage.optimizer, rungs, brief);
    for (int rung = 0; rung < rungs && !optimizers_.record().interrupted(); ++rung) {
      const int iterations =
          static_cast<int>(total * (rung + 1LL) / rungs - 1LL * total * rung / rungs);
      if (iterations == 0) continue;
      if (optimizers_.options().scale && rung > 0) {
        rescale_fields(problem_.domain, model_);
        // By the last rung, the unknowns are near enough to say how thick a layer is.
        if (rung + 1 == rungs) add_boundary_layers(problem_, optimizers_.options(), model_);
      }
      loss::Loss loss(model_, problem_.domain, terms_at(weights[rung], rung > 0),
                      optimizers_.kernels(stage.optimizer));
      if (stage.optimizer == Optimizer::gauss_newton) {
        const std::string refusal = optimizers_.too_large(loss.rows(), loss.size());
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
      if (!on_line) return rungs * iterations::gauss_newton_in_space;
      return rungs * (problem::has_readings(problem_) ? iterations::gauss_newton_with_readings
                                                      : iterations::gauss_newton);
    }
    if (brief)
      return optimizer == Optimizer::adam ? iterations::brief_adam : iterations::brief_lbfgs;
    if (optimizer == Optimizer::adam) return iterations::adam;
    if (on_line) return iterations::lbfgs_on_line;
    return problem_.fields.size() == 1 ? iterations::lbfgs_for_one_field
                                       : iterations::lbfgs_for_systems;
  }

  std::vector<loss::LossTerm> terms_at(double weight, bool trained) {
    Weights weights{weight};
    // Only a ladder that nothing follows climbs this high in space.
    if (weight > 1 && !problem_.domain.is_line()) weights.guard = 1;
    Sampling sampling = sampling_;
    if (trained && !problem_.domain.is_line()) {
      sampling.seed = optimizers_.record().next_seed();
      sampling.follow_residual = true;
    }
    std::vector<loss::LossTerm> terms =
        training_terms(problem_, model_, optimizers_.options(), sampling, weights);
    if (weight <= 1 && optimizers_.options().scale && problem::has_readings(problem_) &&
        !model_.unknowns.empty()) {
      terms.push_back(proximal_term(model_, problem_.domain, proximal_weight * std::sqrt(weight)));
    }
    return terms;
  }

  void leave_to_lbfgs(loss::Loss& loss, const std::string& refusal,
                      const std::vector<double>& weights) {
    std::vector<double> gradient(loss.size());
    optimizers_.record().add_stage({Optimizer::gauss_newton, 0,
                                    loss.evaluate(model_.parameters.data(), gradient.data()),
                                    refusal});
    run({Optimizer::lbfgs}, weights, false);
  }

  void run_once(Stage stage, int iterations, loss::Loss& loss) {
    if (stage.optimizer == Optimizer::adam) {
      Redrawing redrawing(optimizers_, problem_, loss, sampling_);
      optimize::Objective& fixed = loss;
      optimizers_.adam(optimizers_.options().redraw ? redrawing : fixed, loss, model_, iterations);
    } else if (stage.optimizer == Optimizer::lbfgs) {
      optimizers_.lbfgs(loss, model_, iterations);
    } else {
      // A counted stage is not cut short.
      double least_progress =
          problem_.domain.is_line() ? least_progress_on_line : least_progress_in_space;
      if (stage.iterations > 0) least_progress = 0;
      optimizers_.gauss_newton(loss, model_, {iterations, loss.size(), exact_loss, least_progress},
                               damping_);
    }
  }

  Optimizers& optimizers_;
  const Problem& problem_;
  const Sampling& sampling_;
  loss::Model& model_;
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
  // Light physics lets the fields follow the noise. Under stiff physics, the residual that is left
  // pulls on the unknowns, and only Gauss-Newton makes that small.
  return {0.1, 1.0, last == Optimizer::gauss_newton ? 10.0 : 5.0};
}

}  // namespace

std::vector<Stage> default_stages() {
  return {{Optimizer::adam}, {Optimizer::lbfgs}, {Optimizer::gauss_newton}};
}

std::vector<Stage> stages_of(const Options& options) {
  return options.stages.empty() ? default_stages() : options.stages;
}

loss::Model initial_model(const Problem& problem, const Options& options,
                          const std::vector<double>& start, int level, std::uint64_t seed) {
  loss::Model model = make_model(problem, options, start, level, seed);
  if (options.scale) guess_field_scales(problem, model);
  return model;
}

std::vector<loss::LossTerm> training_terms(const Problem& problem, const loss::Model& model,
                                           const Options& options, const Sampling& sampling,
                                           Weights weights) {
  if (options.scale) return scaled_terms(problem, model, sampling, weights);
  Sampling whole = sampling;
  whole.most_readings = 0;
  std::vector<loss::LossTerm> terms;
  terms.reserve(problem.terms.size());
  for (const Term& term : problem.terms) terms.push_back(place(problem.domain, term, whole));
  return terms;
}

void warm_up(Optimizers& optimizers, const Problem& problem, const std::vector<Stage>& stages,
             const Sampling& sampling, loss::Model& model) {
  const bool brief = stages.back().optimizer == Optimizer::gauss_newton;
  const double weight =
      physics_weights(problem, optimizers.options(), stages.back().optimizer).front();
  for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
    Trainer(optimizers, problem, sampling, model).run(stages[i], {weight}, brief);
  }
}

void train(Optimizers& optimizers, const Problem& problem, const std::vector<Stage>& stages,
           const Sampling& sampling, loss::Model& model) {
  warm_up(optimizers, problem, stages, sampling, model);
  Trainer(optimizers, problem, sampling, model)
      .run(stages.back(), physics_weights(problem, optimizers.options(), stages.back().optimizer),
           false);
}

}  // namespace jetpinn::training
