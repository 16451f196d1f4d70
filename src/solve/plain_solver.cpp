#include "solve/plain_solver.hpp"

#include <algorithm>
#include <cmath>

#include "problem/architecture.hpp"
#include "problem/field_scales.hpp"
#include "problem/structure.hpp"
#include "solve/training.hpp"

namespace jetpinn::solver {
namespace {

using problem::Model;

/// The width at which smoothing a square root moves the solution by about `error`.
double smoothing_for(double error) {
  return 0.5 * std::pow(error, 0.8);
}

}  // namespace

PlainSolver::PlainSolver(Session& session, const Problem& physics, Model first, bool trained)
    : session_(session),
      physics_(physics),
      trained_(trained),
      handover_(problem::initial_state(physics)),
      pieces_{{std::move(first), physics.domain.ranges[0].upper}},
      may_have_modes_(!handover_) {
  if (trained) pieces_.front().damping = optimize::close_damping;
}

Index PlainSolver::mode_count() const {
  return pieces_.front().directions.cols() - 1 - static_cast<Index>(physics_.unknowns.size());
}

void PlainSolver::advance(double goal) {
  target_loss_ = goal * goal;
  if (!physics_.domain.is_line()) {
    advance_in_space(goal);
    return;
  }
  if (handover_) {
    march(goal);
  } else {
    settle(physics_, {}, goal, false, pieces_.front());
  }
  at_limit_ = state_.error > goal;
}

void PlainSolver::move(const Vector& step) {
  const auto unknowns = static_cast<Index>(physics_.unknowns.size());
  if (step.size() > unknowns) {
    anchor_ = probe_term(physics_, pieces_.front().model);
    const Matrix response = respond(pieces_, physics_.domain, anchor_->formula, anchor_->points);
    const Vector targets = response.col(column::value) + response.col(column::correction) +
                           response.rightCols(step.size()) * step;
    anchor_->targets.assign(targets.begin(), targets.end());
    for (double& scale : anchor_->scales) scale *= 0.01;
  }
  for (Piece& piece : pieces_) {
    Eigen::Map<Vector>(piece.model.parameters.data() + piece.model.weight_count(), unknowns) +=
        step.head(unknowns);
  }
}

optimize::Outcome PlainSolver::descend(const Problem& physics, const Matrix& inherited, double goal,
                                       Piece& piece) {
  Model& model = piece.model;
  if (trained_ && !handover_) problem::add_layers(physics, session_.options, model);
  problem::Sampling sampling = problem::choose_sampling(physics, model, session_.options);
  sampling.seed = session_.next_seed();
  sampling.follow_residual = trained_;
  std::vector<problem::LossTerm> terms = problem::scaled_terms(physics, model, sampling);
  if (anchor_) terms.push_back(*anchor_);
  problem::Loss loss(model, physics.domain, std::move(terms),
                     session_.kernels(Optimizer::gauss_newton));
  const int iterations = physics.domain.is_line() ? 20 : 12;
  optimize::Outcome outcome = session_.gauss_newton(
      loss, model, {iterations, model.weight_count(), target_loss_, 0.02}, piece.damping);
  trained_ = true;

  const std::vector<problem::FieldSlot> before = model.fields;
  problem::rescale_fields(physics.domain, model);
  for (std::size_t f = 0; inherited.rows() > 0 && f < before.size(); ++f) {
    model.fields[f].size = std::max(model.fields[f].size, before[f].size);
  }
  state_ = linearize(physics, sampling, inherited, may_have_modes_, piece);
  if (may_have_modes_ && mode_count() == 0 && state_.own_error < 10 * session_.options.tolerance) {
    may_have_modes_ = false;
  }
  if (state_.own_error > goal) {
    target_loss_ = outcome.loss * std::pow(0.5 * goal / state_.own_error, 2);
    model.smoothing =
        std::min(model.smoothing, smoothing_for(std::max(goal, 0.01 * state_.own_error)));
  }
  return outcome;
}

void PlainSolver::settle(const Problem& physics, const Matrix& inherited, double goal,
                         bool can_split, Piece& piece) {
  constexpr int most_rounds = 12;
  target_loss_ = goal * goal;
  double last_loss = HUGE_VAL;
  double last_error = HUGE_VAL;
  for (int round = 0; round < most_rounds; ++round) {
    const optimize::Outcome outcome = descend(physics, inherited, goal, piece);
    const double error = state_.own_error;
    if (error <= goal || session_.interrupted || std::isinf(outcome.loss)) return;
    const double gain = last_error / error;
    const bool stalled = gain < 1.3 && 2 * outcome.loss > last_loss;
    // Where a shorter window is to be had, a slow descent is not worth the wait.
    const bool slow = can_split && error > (round == 0 ? 3e-2 : goal * std::pow(gain, 8));
    if ((stalled || slow) && outcome.stop_reason != optimize::stop::target) return;
    last_loss = outcome.loss;
    last_error = error;
  }
}

void PlainSolver::advance_in_space(double goal) {
  // In multiply-adds: how long to polish what is already good enough, and to go on at all.
  constexpr double polish = 6e11;
  constexpr double patience = 1e13;
  constexpr int highest_level = 3;
  Piece& piece = pieces_.front();
  // The loss stands in for the error only until the error has been seen to miss the goal.
  const bool missed = !errors_.empty() && state_.error > goal;
  target_loss_ = missed ? 0 : std::pow(0.1 * goal, 2);
  descend(physics_, {}, goal, piece);
  const double error = state_.error;
  errors_.push_back(std::min(error, errors_.empty() ? error : errors_.back()));
  const bool good = error < session_.options.tolerance;
  const auto gain_over = [&](std::size_t rounds) {
    return errors_.size() > rounds ? errors_[errors_.size() - 1 - rounds] / errors_.back()
                                   : HUGE_VAL;
  };
  const bool stalled = gain_over(good ? 2 : 3) < 1.6;
  // Wider networks are for getting safely good enough and, where the fields are the answer, for
  // digits.
  const bool barely = good && error > session_.options.tolerance / 2;
  const bool wants_more = !good || barely || (goal < 1e-6 && error > 5 * goal);
  at_limit_ = session_.work > (good ? (barely ? 3 : 1) * polish : patience) ||
              (good && mode_count() > 0) ||
              (stalled && (!wants_more || piece.model.level >= highest_level));
  if (at_limit_ || !stalled || error <= goal) return;
  Model wider = problem::widened(physics_, session_.options, piece.model, piece.model.level + 1,
                                 session_.next_seed());
  const auto size = static_cast<Index>(wider.parameters.size());
  at_limit_ = size == static_cast<Index>(piece.model.parameters.size()) ||
              !session_.too_large(size, size).empty();
  if (at_limit_) return;
  errors_.clear();
  piece.model = std::move(wider);
  descend(physics_, {}, goal, piece);
}

Problem PlainSolver::window(double from, double to, const Matrix& inherited) const {
  Problem part =
      inherited.rows() == 0 ? physics_ : problem::without(physics_, Term::Role::condition);
  part.domain.ranges[0].lower = from;
  part.domain.ranges[0].upper = to;
  if (inherited.rows() == 0 || !handover_) return part;
  const Vector values = inherited.col(column::value);
  part.condition("the start of a window", at(Coordinate{0}, from), *handover_,
                 {values.begin(), values.end()});
  return part;
}

Piece PlainSolver::fresh_piece(const Problem& window, const Model& origin) {
  Model model = initial_model(window, session_.options, origin.unknown_values(), origin.level,
                              session_.next_seed());
  model.unknowns = origin.unknowns;
  model.set_unknowns(origin.unknown_values());
  if (!pieces_.empty()) model.smoothing = pieces_.back().model.smoothing;
  return {std::move(model), window.domain.ranges[0].upper};
}

void PlainSolver::march(double goal) {
  constexpr std::size_t most_windows = 500;
  constexpr int easy_iterations = 60;
  const Range& range = physics_.domain.ranges[0];
  const Model origin = pieces_.front().model;
  std::vector<Piece> earlier;
  earlier.swap(pieces_);
  Matrix inherited;
  double length = range.length();
  double worst = 0;
  double before_halving = HUGE_VAL;
  for (double from = range.lower; from < range.upper;) {
    const bool reuse = pieces_.size() < earlier.size();
    const bool give_up = !(worst < 1) || session_.interrupted || pieces_.size() + 1 == most_windows;
    double to = give_up || from + 1.25 * length > range.upper ? range.upper : from + length;
    if (reuse) to = earlier[pieces_.size()].until;
    const Problem part = window(from, to, inherited);
    Piece piece = reuse ? earlier[pieces_.size()] : fresh_piece(part, origin);
    for (std::size_t f = 0; !pieces_.empty() && f < origin.fields.size(); ++f) {
      piece.model.fields[f].size = pieces_.back().model.fields[f].size;
    }
    length = to - from;
    const bool can_split = !give_up && length > 1e-7 * range.length();
    // A short window weighs little in the whole.
    const double own_goal = goal * std::clamp(range.length() / 64 / length, 1.0, 30.0);
    const int iterations_before = session_.iterations();
    settle(part, inherited, own_goal, can_split, piece);

    // Halving has stopped paying: the limit is rounding or a kink, and not the window's length.
    const double error = state_.own_error;
    const bool at_floor = error > before_halving / 3 && error < 1e-2 * session_.options.tolerance;
    if (at_floor) goal = std::max(goal, error);
    if (error > 3 * own_goal && can_split && !at_floor) {
      before_halving = error;
      earlier.clear();
      length /= 2;
      continue;
    }
    before_halving = HUGE_VAL;
    if (session_.iterations() - iterations_before < easy_iterations) length *= 1.5;
    worst = std::max(worst, state_.error);
    if (handover_) inherited = respond({piece}, part.domain, *handover_, {to});
    pieces_.push_back(std::move(piece));
    from = to;
  }
  state_.error = worst;
}

}  // namespace jetpinn::solver
