#include "solve/joint_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "problem/loss.hpp"
#include "problem/structure.hpp"
#include "solve/linearize.hpp"

namespace jetpinn::solver {
namespace {

using optimize::NormalEquations;
using problem::Loss;

constexpr Index draws = 64;
/// A smooth field's scaled second derivatives are about this large.
constexpr double usual_curvature = 3;
/// With exact readings, the prior still has to outweigh the networks' own error.
constexpr double least_prior_weight = 1e-5;

/// The rows of one term.
struct Block {
  const Term* term = nullptr;
  const problem::LossTerm* placed = nullptr;
  Index first = 0;
  Index count = 0;
  /// For readings: each row's change for a unit change of its reading; 0 where that is missing.
  Vector per_reading{};
  /// The standard deviation of each row.
  Vector spread{};

  [[nodiscard]] bool is(Term::Role role) const { return term->role == role; }
};

class Analysis {
 public:
  Analysis(const Problem& problem, const problem::Sampling& sampling, problem::Weights weights,
           Piece piece)
      : problem_(problem),
        piece_(std::move(piece)),
        loss_(piece_.model, problem.domain,
              problem::scaled_terms(problem, piece_.model, sampling, weights)),
        equations_(loss_, piece_.model.weight_count()),
        residuals_(loss_.rows()),
        weights_(weights) {
    loss_.residuals(piece_.model.parameters.data(), residuals_.data());
    equations_.linearize(piece_.model.parameters.data(), NormalEquations::Form::columns);
    factored_ = factor_lightly(equations_, 1e-15);
    for (std::size_t t = 0; t < problem.terms.size(); ++t) {
      const Index first = t == 0 ? 0 : blocks_.back().first + blocks_.back().count;
      blocks_.push_back({&problem.terms[t], &loss_.terms()[t], first, loss_.terms()[t].rows()});
    }
  }

  /// Returns the root mean square noise of a row of readings.
  double estimate_noise(Regression& regression) {
    double squares = 0;
    double count = 0;
    double chi_squared = 0;
    std::array<double, 2> freedom{};
    for (Block& block : blocks_) {
      const Vector rows = residuals_.segment(block.first, block.count);
      block.spread.setConstant(block.count, rows.norm() / std::sqrt(block.count));
      if (block.is(Term::Role::smoothness))
        block.spread.setConstant(usual_curvature * weights_.smoothness);
      if (!block.is(Term::Role::observation)) continue;
      const Vector misses = unscale(block, rows);
      const auto present = static_cast<double>((block.per_reading.array() > 0).count());
      const double own_freedom = std::max(present - leverage(block), 1e-3);
      const bool stated = !block.term->noise.empty();
      const int outputs = block.term->formula.outputs();
      NoiseReport& report =
          regression.noise.emplace_back(NoiseReport{block.term->name, {}, stated});
      for (int k = 0; k < outputs; ++k) {
        report.levels.push_back(stated ? block.term->noise[k % block.term->noise.size()]
                                       : misses.norm() / std::sqrt(own_freedom));
      }
      for (Index row = 0; row < block.count; ++row) {
        block.spread[row] = block.per_reading[row] * report.levels[row % outputs];
        if (stated) chi_squared += std::pow(misses[row] / report.levels[row % outputs], 2);
      }
      if (!stated) regression.deviance += present * std::log(misses.squaredNorm() + 1e-300);
      regression.unexplained = std::max(regression.unexplained, rows.squaredNorm() / outputs);
      freedom[stated ? 0 : 1] += own_freedom;
      squares += block.spread.squaredNorm();
      count += present;
    }
    regression.deviance += chi_squared;
    regression.set_statistics(chi_squared, freedom[0],
                              freedom[1] > 0 ? std::max(freedom[1], 10.0) : 0);
    return std::sqrt(squares / count);
  }

  Fit complete(Regression regression) {
    const auto unknowns = static_cast<Index>(problem_.unknowns.size());
    const Index weights = piece_.model.weight_count();
    Matrix& directions = piece_.directions;
    directions.setZero(loss_.size(), 1 + unknowns + draws);
    directions.block(weights, 1, unknowns, unknowns).setIdentity();
    Matrix pushes(loss_.rows(), 1 + unknowns + draws);
    pushes << residuals_, equations_.jacobian().times(directions.middleCols(1, unknowns)),
        perturbations();
    if (factored_) directions.topRows(weights) = equations_.step(pushes);
    const Matrix left =
        pushes.leftCols(1 + unknowns) +
        equations_.jacobian().times(directions.topLeftCorner(weights, 1 + unknowns));
    // This change would also fit the noise afresh, so it measures no error.
    directions.col(0).setZero();

    double physics = 0;
    for (const Block& block : blocks_) {
      if (block.is(Term::Role::observation) || block.is(Term::Role::smoothness)) continue;
      physics += residuals_.segment(block.first, block.count).squaredNorm();
    }
    regression.reach = reach_of(problem_, {piece_});
    cover_unknowns(left.col(0), left.rightCols(unknowns), physics, regression);
    regression.covariance.diagonal().tail(draws).setConstant(1.0 / draws);
    // The readings hold the fields, so only part of the residual shows in them.
    const double error = factored_ ? 0.3 * std::sqrt(physics) / weights_.physics : HUGE_VAL;
    return {{piece_}, std::move(regression), error};
  }

  /// The probe's response to changes of the fields that no row sees, and those changes.
  std::pair<Matrix, Matrix> unseen_changes() {
    const Matrix probe = probe_rows(problem_, piece_.model).topRows(piece_.model.weight_count());
    // Readings that the weights can mostly absorb are too few to pin a function down.
    double spare = 0;
    for (const Block& block : blocks_) {
      if (block.is(Term::Role::observation))
        spare += static_cast<double>(block.count) / 2 - leverage(block);
    }
    Matrix modes = factored_ ? free_modes(equations_, probe, problem_.domain, spare < 0)
                             : Matrix(probe.rows(), 0);
    return {probe.transpose() * modes, modes};
  }

 private:
  static Vector unscale(Block& block, const Vector& rows) {
    const int outputs = block.term->formula.outputs();
    block.per_reading.resize(block.count);
    for (Index row = 0; row < block.count; ++row) {
      const bool missing =
          std::isnan(block.placed->target(row / outputs, static_cast<int>(row % outputs)));
      block.per_reading[row] = missing ? 0 : block.placed->scales[row % outputs];
    }
    return (block.per_reading.array() > 0).select(rows.cwiseQuotient(block.per_reading), 0.0);
  }

  /// How many of the block's readings the weights absorb: exactly for a few, else by random signs.
  double leverage(const Block& block) {
    if (!factored_) return 0;
    const bool exact = block.count <= 2 * draws;
    Matrix probes = Matrix::Zero(loss_.rows(), exact ? block.count : draws / 8);
    auto own = probes.middleRows(block.first, block.count);
    if (exact) own.setIdentity();
    if (!exact)
      own = own.unaryExpr(
          [&](double) { return (random_() % 2 == 0 ? 1 : -1) / std::sqrt(draws / 8.0); });
    const Matrix pulls =
        equations_.jacobian().transposed_times(probes, piece_.model.weight_count());
    return pulls.cwiseProduct(equations_.solve(pulls)).sum();
  }

  [[nodiscard]] Vector spreads() const {
    Vector all(loss_.rows());
    for (const Block& block : blocks_) all.segment(block.first, block.count) = block.spread;
    return all;
  }

  Matrix perturbations() {
    std::normal_distribution<double> normal;
    return spreads().asDiagonal() *
           Matrix(Matrix::NullaryExpr(loss_.rows(), draws, [&] { return normal(random_); }));
  }

  /// `slopes` are the rows' changes with each unknown, once the weights have followed.
  void cover_unknowns(const Vector& rows, const Matrix& slopes, double physics,
                      Regression& regression) const {
    const Index count = slopes.cols();
    const Index size = regression.reach.size();
    const Matrix per_reach = regression.reach.head(count).cwiseInverse().asDiagonal();
    const auto [squares, axes] =
        optimize::spectrum(per_reach * slopes.transpose() * slopes * per_reach);
    const Index seen = (squares.array() > faintest_signal * faintest_signal).count();
    regression.blind.setZero(size, count - seen);
    regression.blind.topRows(count) = axes.rightCols(count - seen);
    const Matrix visible = per_reach * axes.leftCols(seen);
    const Matrix estimator =
        visible * squares.head(seen).cwiseInverse().asDiagonal() * (slopes * visible).transpose();
    const Matrix noise = estimator * spreads().asDiagonal();
    const Vector step = -estimator * rows;
    // How far the unknowns would move if the physics' loss grew with them by a quarter power more:
    // the right power is not known more closely.
    Vector push = Vector::Zero(count);
    for (Index k = 0; k < count; ++k) push[k] = problem_.unknowns[k].bounds.lower >= 0 ? 1 : 0;
    const Vector bias =
        0.25 * physics / std::max(push.sum(), 1.0) * estimator * (estimator.transpose() * push);
    regression.covariance.setZero(size, size);
    regression.covariance.topLeftCorner(count, count) =
        noise * noise.transpose() + step * step.transpose() + bias * bias.transpose();
  }

  const Problem& problem_;
  Piece piece_;
  Loss loss_;
  NormalEquations equations_;
  Vector residuals_;
  problem::Weights weights_;
  bool factored_ = false;
  std::vector<Block> blocks_;
  std::mt19937_64 random_{0};
};

/// Without a prior to bound them, free modes make the bands infinite.
void append_blind(const Matrix& modes, Fit& fit) {
  Regression& regression = fit.regression;
  Matrix& directions = fit.pieces.front().directions;
  const Index count = modes.cols();
  const Index size = regression.reach.size() + count;
  directions.conservativeResizeLike(Matrix::Zero(directions.rows(), 1 + size));
  directions.topRightCorner(modes.rows(), count) = modes;
  regression.reach.conservativeResizeLike(Vector::Ones(size));
  regression.covariance.conservativeResizeLike(Matrix::Zero(size, size));
  regression.blind.conservativeResizeLike(Matrix::Zero(size, regression.blind.cols() + count));
  regression.blind.bottomRightCorner(count, count).setIdentity();
}

}  // namespace

JointAnalysis analyse_jointly(const Problem& problem, const problem::Sampling& sampling,
                              problem::Weights weights, bool complete, Piece piece) {
  Analysis analysis(problem, sampling, weights, piece);
  Regression regression;
  JointAnalysis result;
  result.prior_weight =
      std::max(analysis.estimate_noise(regression) / usual_curvature, least_prior_weight);
  if (!complete) return result;
  result.fit = analysis.complete(std::move(regression));
  if (problem::has(problem, Term::Role::smoothness)) {
    const Problem bare = problem::without(problem, Term::Role::smoothness);
    result.fit.find_loose_fields(
        problem, Analysis(bare, sampling, weights, std::move(piece)).unseen_changes().first);
    return result;
  }
  const auto [moves, modes] = analysis.unseen_changes();
  result.fit.find_loose_fields(problem, moves);
  append_blind(modes, result.fit);
  return result;
}

}  // namespace jetpinn::solver
