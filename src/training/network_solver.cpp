#include "training/network_solver.hpp"

#include <algorithm>
#include <cmath>

#include "training/architecture.hpp"
#include "training/field_scales.hpp"
#include "training/network_fields.hpp"

namespace jetpinn::training {
namespace {

namespace column = forward::column;
using forward::Stop;

/// A round is this many Gauss-Newton iterations on one set of points, and then a linearisation.
constexpr int iterations_on_line = 20;
constexpr int iterations_in_space = 12;
/// A round ends early once three iterations lower the loss by less than this share.
constexpr double least_progress = 0.02;
/// The anchor's weight beside the physics: enough to hold a mode, too little to bend the rest.
constexpr double anchor_weight = 0.01;

namespace line {
constexpr int most_rounds = 12;
/// A round that gains less than these factors on the error and the loss has stalled.
constexpr double least_error_gain = 1.3;
constexpr double least_loss_gain = 2;
}  // namespace line

namespace space {
/// In multiply-adds: how long to polish what is already good enough, and to go on at all.
constexpr double polish = 6e11;
constexpr double patience = 1e13;
constexpr int highest_level = 3;
/// Two or three rounds that gain less than this factor have stalled.
constexpr double least_gain = 1.6;
/// A goal below this means that the fields themselves are the answer, and digits count.
constexpr double forward_goal = 1e-6;
}  // namespace space

/// The width at which smoothing a square root moves the solution by about `error`. A tank that
/// runs dry shows that the error grows as the width to the power 5/4.
double smoothing_for(double error) {
  return 0.5 * std::pow(error, 0.8);
}

}  // namespace

NetworkSolver::NetworkSolver(Optimizers& optimizers, const Problem& physics, loss::Model model,
                             bool trained, bool has_initial_values)
    : optimizers_(optimizers),
      physics_(physics),
      model_(std::move(model)),
      trained_(trained),
      may_have_surplus_(!has_initial_values),
      may_have_modes_(!has_initial_values),
      damping_(trained ? optimize::close_damping : optimize::first_damping) {}

Index NetworkSolver::free_modes() const {
  return state_.changes.cols() - 1 - static_cast<Index>(physics_.unknowns.size());
}

forward::Result NetworkSolver::solve(double goal) {
  const Stop stop = physics_.domain.is_line() ? advance_on_line(goal) : advance_in_space(goal);
  forward::Result result{std::make_shared<NetworkFields>(physics_.domain, model_, state_.changes),
                         state_.error, 0, stop};
  result.constraints = state_.constraints;
  result.violation = state_.irreducible_residual;
  return result;
}

void NetworkSolver::move(const forward::Result& from, const Vector& step) {
  const problem::Unknowns unknowns = from.fields->unknowns();
  if (step.size() > unknowns.size()) {
    anchor_ = probe_term(physics_, model_);
    const Matrix response = from.fields->respond(anchor_->formula, anchor_->points);
    const Vector targets = response.col(column::value) + response.col(column::correction) +
                           response.rightCols(step.size()) * step;
    anchor_->targets.assign(targets.begin(), targets.end());
    for (double& scale : anchor_->scales) scale *= anchor_weight;
  }
  for (int k = 0; k < unknowns.size(); ++k)
    model_.parameters[model_.weight_count() + k] = unknowns.parameters[k] + step[k];
}

optimize::Outcome NetworkSolver::descend(double goal) {
  const Options& options = optimizers_.options();
  if (trained_ && may_have_surplus_) add_boundary_layers(physics_, options, model_);
  Sampling sampling = choose_sampling(physics_, model_, options);
  sampling.seed = optimizers_.record().next_seed();
  sampling.follow_residual = trained_;
  std::vector<loss::LossTerm> terms = scaled_terms(physics_, model_, sampling);
  if (anchor_) terms.push_back(*anchor_);
  loss::Loss loss(model_, physics_.domain, std::move(terms),
                  optimizers_.kernels(Optimizer::gauss_newton));
  const int iterations = physics_.domain.is_line() ? iterations_on_line : iterations_in_space;
  optimize::Outcome outcome = optimizers_.gauss_newton(
      loss, model_, {iterations, model_.weight_count(), target_loss_, least_progress}, damping_,
      /*yields=*/!physics_.domain.is_line());
  trained_ = true;
  rescale_fields(physics_.domain, model_);

  state_ = linearize(physics_, model_, sampling, may_have_modes_, may_have_surplus_);
  optimizers_.record().set_error(state_.error);
  // Near the solution, a mode that has not shown itself is not there.
  if (free_modes() == 0 && state_.error < 10 * options.tolerance) may_have_modes_ = false;
  if (state_.error > goal) {
    // The error goes as the loss's root, and the next round aims at half the goal.
    target_loss_ = outcome.loss * std::pow(0.5 * goal / state_.error, 2);
    model_.smoothing =
        std::min(model_.smoothing, smoothing_for(std::max(goal, 0.01 * state_.error)));
  }
  return outcome;
}

Stop NetworkSolver::advance_on_line(double goal) {
  target_loss_ = goal * goal;
  double last_loss = HUGE_VAL;
  double last_error = HUGE_VAL;
  for (int round = 0; round < line::most_rounds; ++round) {
    const optimize::Outcome outcome = descend(goal);
    if (state_.error <= goal) return Stop::paused;
    const bool stalled = last_error < line::least_error_gain * state_.error &&
                         last_loss < line::least_loss_gain * outcome.loss &&
                         outcome.stop_reason != optimize::stop::target;
    if (stalled || optimizers_.record().interrupted() || std::isinf(outcome.loss)) break;
    last_loss = outcome.loss;
    last_error = state_.error;
  }
  return Stop::at_limit;
}

Stop NetworkSolver::advance_in_space(double goal) {
  const Options& options = optimizers_.options();
  // The loss stands in for the error only until the error has been seen to miss the goal.
  const bool missed = !errors_.empty() && state_.error > goal;
  target_loss_ = missed ? 0 : std::pow(0.1 * goal, 2);
  descend(goal);
  const double error = state_.error;
  errors_.push_back(std::min(error, errors_.empty() ? error : errors_.back()));

  const bool good = error < options.tolerance;
  const bool barely = good && error > options.tolerance / 2;
  const std::size_t rounds = good ? 2 : 3;
  const bool stalled = errors_.size() > rounds &&
                       errors_[errors_.size() - 1 - rounds] < space::least_gain * errors_.back();
  // Wider networks are for getting safely good enough and, in a forward problem, for digits.
  const bool wants_more = !good || barely || (goal < space::forward_goal && error > 5 * goal);
  forward::Record& record = optimizers_.record();
  const bool polished = good && record.work() > (barely ? 3 : 1) * space::polish;
  if (!record.affords(space::patience) || polished || (good && free_modes() > 0))
    return Stop::at_limit;
  if (stalled && (!wants_more || model_.level >= space::highest_level)) return Stop::at_limit;
  if (!stalled || error <= goal) return Stop::paused;

  loss::Model wider =
      widened(physics_, options, model_, model_.level + 1, optimizers_.record().next_seed());
  const auto size = static_cast<Index>(wider.parameters.size());
  if (size == static_cast<Index>(model_.parameters.size()) ||
      !optimizers_.too_large(size, size).empty())
    return Stop::at_limit;
  errors_.clear();
  model_ = std::move(wider);
  descend(goal);
  return Stop::paused;
}

}  // namespace jetpinn::training
