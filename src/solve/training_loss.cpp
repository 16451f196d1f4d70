#include "jetpinn/training_loss.hpp"

#include <fmt/core.h>

#include "jetpinn/error.hpp"
#include "parallel/ranks.hpp"
#include "problem/terms.hpp"
#include "solve/ranks.hpp"
#include "solve/solution_state.hpp"
#include "training/architecture.hpp"
#include "training/network_fields.hpp"
#include "training/training.hpp"

namespace jetpinn {

struct TrainingLoss::State {
  Problem problem;
  loss::Model model;
  loss::Loss loss;
  parallel::Context context{};

  State(const Problem& statement, const Options& options)
      : problem(problem::declarations(statement)),
        model(training::initial_model(statement, options, problem::starts(statement), 0,
                                      options.seed)),
        loss(model, problem.domain,
             training::training_terms(statement, model, options,
                                      training::choose_sampling(statement, model, options), {}),
             {options.precision == Precision::float32, options.gradient}) {}

  void check(const std::vector<double>& parameters) const {
    if (parameters.size() == model.parameters.size()) return;
    throw InputError(fmt::format("the loss takes {} parameters, not {}", model.parameters.size(),
                                 parameters.size()));
  }
};

TrainingLoss::TrainingLoss(const Problem& problem, const Options& options) {
  const parallel::Context context = solver::agreed_context(problem, options);
  parallel::together(context, [&] { state_ = std::make_unique<State>(problem, options); });
  state_->context = context;
}

TrainingLoss::~TrainingLoss() = default;
TrainingLoss::TrainingLoss(TrainingLoss&&) noexcept = default;
TrainingLoss& TrainingLoss::operator=(TrainingLoss&&) noexcept = default;

const std::vector<double>& TrainingLoss::initial_parameters() const {
  return state_->model.parameters;
}

double TrainingLoss::evaluate(const std::vector<double>& parameters,
                              std::vector<double>& gradient) {
  double loss = 0;
  const auto work = [&] {
    state_->check(parameters);
    gradient.resize(parameters.size());
    loss = state_->loss.evaluate(parameters.data(), gradient.data());
  };
  parallel::together(state_->context, std::cref(work));
  return loss;
}

Solution TrainingLoss::solution(const std::vector<double>& parameters) const {
  state_->check(parameters);
  loss::Model model = state_->model;
  model.parameters = parameters;
  return solver::make_solution(state_->problem, std::make_shared<training::NetworkFields>(
                                                    state_->problem.domain, std::move(model)));
}

}  // namespace jetpinn
