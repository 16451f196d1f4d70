#include "solve/plain_solver.hpp"

#include <algorithm>
#include <cmath>

#include "jets/plan.hpp"
#include "problem/field_scales.hpp"
#include "solve/training.hpp"

namespace jetpinn::solver {
namespace {

using problem::Model;

bool holds_at_start_only(const Term& term, const Range& range) {
  const auto at_start = [&](const Region::Patch& patch) { return patch.fixed[0] == range.lower; };
  return !term.region.cloud && term.region.patches.size() == 1 && at_start(term.region.patches[0]);
}

/// The state of an initial-value problem: each field's derivatives below its highest.
std::optional<Formula> initial_state(const Problem& physics) {
  const Domain& domain = physics.domain;
  if (domain.dimension() > 1 || domain.ranges[0].periodic || !domain.shape.parts.empty() ||
      !domain.shape.axes.empty()) {
    return std::nullopt;
  }
  std::vector<int> orders(physics.fields.size());
  std::size_t conditions = 0;
  std::size_t equations = 0;
  for (const Term& term : physics.terms) {
    if (term.role == Term::Role::condition && holds_at_start_only(term, domain.ranges[0])) {
      conditions += term.formula.outputs();
      continue;
    }
    if (term.role != Term::Role::equation || term.region.cloud) return std::nullopt;
    equations += term.formula.outputs();
    for (const Argument& argument : term.formula.arguments()) {
      if (argument.mirror) return std::nullopt;
      if (argument.kind != Argument::Kind::field) continue;
      orders[argument.index] = std::max(orders[argument.index], jets::order(argument.derivative));
    }
  }
  std::vector<Formula> state;
  for (int field = 0; field < static_cast<int>(orders.size()); ++field) {
    for (int order = 0; order < orders[field]; ++order) {
      state.emplace_back(Field{field}.d(Coordinate{0}, order));
    }
  }
  if (state.empty() || state.size() != conditions || equations < orders.size()) return std::nullopt;
  return Formula(state);
}

/// The width at which smoothing a square root moves the solution by about `error`.
double smoothing_for(double error) {
  return 0.5 * std::pow(error, 0.8);
}

}  // namespace

PlainSolver::PlainSolver(Session& session, const Problem& physics, int level, Model first)
    : session_(session),
      physics_(physics),
      level_(level),
      sampling_(problem::choose_sampling(physics, first, session.options, level)),
      handover_(initial_state(physics)),
      pieces_{{std::move(first), physics.domain.ranges[0].upper}},
      may_have_modes_(!handover_) {}

void PlainSolver::solve(double goal) {
  if (handover_) {
    march(goal);
  } else {
    state_ = settle(physics_, {}, goal, false, pieces_.front());
  }
}

void PlainSolver::move(const Vector& step) {
  const Model& first = pieces_.front().model;
  const auto unknowns = static_cast<Index>(first.unknowns.size());
  if (step.size() > unknowns) {
    anchor_ = probe_term(physics_, first);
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

Linearization PlainSolver::settle(const Problem& physics, const Matrix& inherited, double goal,
                                  bool can_split, Piece& piece) {
  const int chunk = 20;
  const int most_chunks = 12;
  Model& model = piece.model;
  const std::vector<problem::FieldSlot> before = model.fields;
  Linearization state{HUGE_VAL, HUGE_VAL, {}};
  double last_loss = HUGE_VAL;
  double target_loss = 1 * goal * goal;
  for (int round = 0; round < most_chunks; ++round) {
    std::vector<problem::LossTerm> terms = problem::scaled_terms(physics, model, sampling_, 1);
    if (anchor_) terms.push_back(*anchor_);
    problem::Loss loss(model, physics.domain, std::move(terms),
                       session_.kernels(Optimizer::gauss_newton));
    const optimize::Outcome outcome = session_.gauss_newton(
        loss, model, {chunk, model.weight_count(), target_loss, 0.02}, piece.damping);
    problem::rescale_fields(physics.domain, model);
    for (std::size_t f = 0; inherited.rows() > 0 && f < before.size(); ++f) {
      model.fields[f].size = std::max(model.fields[f].size, before[f].size);
    }

    const double previous = state.own_error;
    state = linearize(physics, sampling_, inherited, may_have_modes_, piece);
    if (state.own_error <= goal || session_.interrupted || std::isinf(outcome.loss)) break;
    const double gain = previous / state.own_error;
    const bool stalled =
        outcome.stop_reason != optimize::stop::target && gain < 1.3 && outcome.loss * 2 > last_loss;
    last_loss = outcome.loss;
    // Where a shorter window is to be had, a slow descent is not worth the wait.
    const bool slow =
        can_split && outcome.stop_reason != optimize::stop::target &&
        (round == 0 ? state.own_error > 3e-2 : state.own_error > goal * std::pow(gain, 8));
    if (stalled || slow) break;
    target_loss = outcome.loss * std::pow(0.5 * goal / state.own_error, 2);
    model.smoothing =
        std::min(model.smoothing, smoothing_for(std::max(goal, 0.01 * state.own_error)));
  }
  const bool none_found = piece.directions.cols() == 1 + static_cast<Index>(model.unknowns.size());
  if (none_found && state.own_error < session_.options.tolerance) may_have_modes_ = false;
  return state;
}

Problem PlainSolver::window(double from, double to, const Matrix& inherited) const {
  Problem part = physics_;
  part.domain.ranges[0].lower = from;
  part.domain.ranges[0].upper = to;
  if (inherited.rows() == 0) return part;
  const auto is_condition = [](const Term& term) { return term.role == Term::Role::condition; };
  part.terms.erase(std::remove_if(part.terms.begin(), part.terms.end(), is_condition),
                   part.terms.end());
  const Vector values = inherited.col(column::value);
  part.condition("the start of a window", at(Coordinate{0}, from), *handover_,
                 {values.begin(), values.end()});
  return part;
}

void PlainSolver::march(double goal) {
  constexpr std::size_t most_windows = 500;
  const Range& range = physics_.domain.ranges[0];
  const double shortest = range.length() / 4096;
  const Model origin = pieces_.front().model;
  std::vector<Piece> earlier = std::move(pieces_);
  pieces_.clear();
  Matrix inherited;
  double length = range.length();
  double worst = 0;
  double before_halving = HUGE_VAL;
  bool lost = false;
  for (double from = range.lower; from < range.upper;) {
    const bool reuse = pieces_.size() < earlier.size();
    const bool last = lost || session_.interrupted || pieces_.size() + 1 == most_windows ||
                      from + 1.25 * length > range.upper;
    const double to = reuse ? earlier[pieces_.size()].until : last ? range.upper : from + length;
    const Problem part = window(from, to, inherited);
    Piece piece = reuse ? earlier[pieces_.size()]
                        : Piece{initial_model(part, session_.options, origin.unknown_values(),
                                              level_, session_.next_seed()),
                                to};
    if (!reuse) {
      piece.model.unknowns = origin.unknowns;
      piece.model.set_unknowns(origin.unknown_values());
    }
    for (std::size_t f = 0; !pieces_.empty() && f < origin.fields.size(); ++f) {
      piece.model.fields[f].size = pieces_.back().model.fields[f].size;
    }
    if (!reuse && !pieces_.empty()) piece.model.smoothing = pieces_.back().model.smoothing;
    const bool can_split =
        to - from > shortest && !lost && !session_.interrupted && pieces_.size() + 1 < most_windows;
    const int iterations_before = session_.stages.empty() ? 0 : session_.stages.back().iterations;
    // A short window weighs little in the whole.
    const double own_goal = goal * std::max(1.0, range.length() / 64 / (to - from));
    state_ = settle(part, inherited, own_goal, can_split, piece);
    length = to - from;
    // Halving has stopped paying: the limit is rounding or a kink, and not the window's length.
    const bool at_floor = state_.own_error > before_halving / 3 &&
                          state_.own_error < 1e-2 * session_.options.tolerance;
    if (at_floor) goal = std::max(goal, state_.own_error);
    before_halving = HUGE_VAL;
    if (state_.own_error > 3 * own_goal && can_split) {
      before_halving = state_.own_error;
      earlier.clear();
      length /= 2;
      continue;
    }
    if (session_.stages.back().iterations - iterations_before < 60) length *= 1.5;
    worst = std::max(worst, state_.error);
    lost = !(worst < 1);
    inherited = respond({piece}, part.domain, *handover_, {to});
    pieces_.push_back(std::move(piece));
    from = to;
  }
  state_.error = worst;
}

}  // namespace jetpinn::solver
