#include "estimate/joint_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "estimate/joint_loss.hpp"
#include "loss/loss.hpp"
#include "problem/terms.hpp"
#include "statistics/residual_tests.hpp"
#include "training/linearize.hpp"
#include "training/network_fields.hpp"

namespace jetpinn::estimate {
namespace {

namespace column = forward::column;
using optimize::NormalEquations;
using statistics::Fit;
using statistics::Regression;
using statistics::Series;

/// Refits to perturbed rows, which give the fields' bands to about a tenth.
constexpr Index draws = 64;
/// A smooth field's scaled second derivatives are about this large.
constexpr double usual_curvature = 3;
/// With exact readings, the prior still has to outweigh the networks' own error.
constexpr double least_prior_weight = 1e-5;
/// Where the weights absorb nearly every reading, the bands rest on the prior, and not on the noise
/// that one reading's worth of freedom gives.
constexpr double least_freedom = 10;
/// The readings hold the fields, so only this share of the physics' residual shows in them.
constexpr double residual_share = 0.3;
/// The power with which the physics' loss grows with the unknowns is known to about this much.
constexpr double uncertain_power = 0.25;

/// The rows of one term.
struct Block {
  const Term* term = nullptr;
  const loss::LossTerm* placed = nullptr;
  Index first = 0;
  Index count = 0;
  /// `JointLoss::series_scales`.
  std::vector<double> scales;

  [[nodiscard]] bool is(Term::Role role) const { return term->role == role; }
};

class Analysis {
 public:
  Analysis(const Problem& problem, const loss::Model& model, const training::Sampling& sampling,
           training::Weights weights)
      : problem_(problem),
        model_(model),
        joint_(problem, model, sampling, weights),
        loss_(model, problem.domain, std::move(joint_.terms)),
        equations_(loss_, model.weight_count()),
        residuals_(loss_.rows()),
        weights_(weights) {
    loss_.residuals(model.parameters.data(), residuals_.data());
    equations_.linearize(model.parameters.data(), NormalEquations::Form::columns);
    factored_ = training::factor_lightly(equations_, 1e-15);
    for (std::size_t t = 0; t < problem.terms.size(); ++t) {
      const Index first = t == 0 ? 0 : blocks_.back().first + blocks_.back().count;
      blocks_.push_back({&problem.terms[t], &loss_.terms()[t], first, loss_.terms()[t].rows(),
                         joint_.series_scales[t]});
    }
  }

  /// The root mean square noise of a scaled row of readings.
  double typical_noise() {
    const Vector spreads = spreads_of(regress(residuals_, Matrix(loss_.rows(), 0), {}));
    double squares = 0;
    double count = 0;
    for (const Block& block : blocks_) {
      if (!block.is(Term::Role::observation)) continue;
      squares += spreads.segment(block.first, block.count).squaredNorm();
      count += static_cast<double>((spreads.segment(block.first, block.count).array() > 0).count());
    }
    return std::sqrt(squares / count);
  }

  /// `modes` are changes of the weights that no row sees. They make the bands infinite.
  Fit fit(const Matrix& modes) {
    const auto unknowns = static_cast<Index>(problem_.unknowns.size());
    const Index weights = model_.weight_count();
    // No correction: it would also fit the noise afresh, and so measure no error.
    Matrix changes = Matrix::Zero(loss_.size(), 1 + unknowns + draws + modes.cols());
    auto followed = changes.middleCols(1, unknowns);
    followed.bottomRows(unknowns).setIdentity();
    if (factored_)
      followed.topRows(weights) = equations_.step(equations_.jacobian().times(followed));
    const auto fields_with = [&](const Matrix& columns) {
      return std::make_shared<training::NetworkFields>(problem_.domain, model_, columns);
    };
    Regression regression =
        regress(residuals_, equations_.jacobian().times(followed),
                statistics::field_effects(problem_, *fields_with(changes.leftCols(1 + unknowns))));
    add_scaling_bias(regression);
    regression.noise_known = true;

    std::normal_distribution<double> normal;
    const Matrix perturbations =
        spreads_of(regression).asDiagonal() *
        Matrix(Matrix::NullaryExpr(loss_.rows(), draws, [&] { return normal(random_); }));
    if (factored_) changes.block(0, 1 + unknowns, weights, draws) = equations_.step(perturbations);
    changes.topRightCorner(modes.rows(), modes.cols()) = modes;
    const Index size = changes.cols() - 1;
    regression.field_effects.conservativeResizeLike(Vector::Ones(size));
    regression.covariance.conservativeResizeLike(Matrix::Zero(size, size));
    regression.covariance.diagonal().segment(unknowns, draws).setConstant(1.0 / draws);
    // The draws mix every noise level, so they get the least freedom of any.
    double freedom = HUGE_VAL;
    for (const Regression::Share& share : regression.shares)
      freedom = std::min(freedom, share.freedom);
    regression.shares = {{regression.covariance, std::max(freedom, least_freedom)}};
    regression.null_space.conservativeResizeLike(
        Matrix::Zero(size, regression.null_space.cols() + modes.cols()));
    regression.null_space.bottomRightCorner(modes.cols(), modes.cols()).setIdentity();
    const double error =
        factored_ ? residual_share * std::sqrt(physics_loss()) / weights_.physics : HUGE_VAL;
    return {{fields_with(changes), error}, std::move(regression)};
  }

  /// The probe's response to changes of the fields that no row sees, and those changes.
  std::pair<Matrix, Matrix> unseen_changes() {
    const Matrix probe = training::probe_rows(problem_, model_).topRows(model_.weight_count());
    // Readings that the weights can mostly absorb are too few to pin a function down.
    double spare = 0;
    for (const Block& block : blocks_) {
      if (block.is(Term::Role::observation))
        spare += static_cast<double>(block.count) / 2 - leverage(block);
    }
    Matrix modes = factored_ ? training::free_modes(equations_, probe, problem_.domain, spare < 0)
                             : Matrix(probe.rows(), 0);
    return {probe.transpose() * modes, modes};
  }

 private:
  [[nodiscard]] double physics_loss() const {
    double sum = 0;
    for (const Block& block : blocks_) {
      if (block.is(Term::Role::observation) || block.is(Term::Role::smoothness)) continue;
      sum += residuals_.segment(block.first, block.count).squaredNorm();
    }
    return sum;
  }

  /// That of a row which is no reading.
  [[nodiscard]] double spread_of(const Block& block) const {
    if (block.is(Term::Role::smoothness)) return usual_curvature * weights_.smoothness;
    return residuals_.segment(block.first, block.count).norm() / std::sqrt(block.count);
  }

  static std::vector<Index> present_rows(const Block& block, int output) {
    std::vector<Index> rows;
    const int outputs = block.term->formula.outputs();
    for (Index point = 0; point < block.count / outputs; ++point) {
      if (!std::isnan(block.placed->target(point, output)))
        rows.push_back(block.first + point * outputs + output);
    }
    return rows;
  }

  /// `slopes` are the rows' changes with each unknown, once the weights have followed. Every row
  /// keeps the weight that it had in training.
  Regression regress(const Vector& residuals, const Matrix& slopes, Vector field_effects) {
    Matrix response(residuals.size(), column::first_sensitivity + slopes.cols());
    response << residuals, Vector::Zero(residuals.size()), slopes;
    std::vector<Series> all;
    for (const Block& block : blocks_) {
      if (!block.is(Term::Role::observation)) {
        all.push_back({block.term->name, response.middleRows(block.first, block.count),
                       1 / std::sqrt(block.count), Series::Noise::model,
                       std::max(spread_of(block), std::numeric_limits<double>::epsilon()), 1, 1.0});
        continue;
      }
      // One reading is always left for the noise.
      const auto readings = static_cast<double>(block.count);
      const double absorbed = std::min(leverage(block), readings - 1) / readings;
      Matrix own = response.middleRows(block.first, block.count);
      const int outputs = block.term->formula.outputs();
      for (Index row = 0; row < block.count; ++row) {
        const auto output = static_cast<int>(row % outputs);
        own.row(row) /= block.placed->scale(row / outputs, output);
        own(row, column::value) =
            usable_mean(*block.term, row,
                        own(row, column::value) + block.placed->target(row / outputs, output));
      }
      for (Series& series : statistics::series_of(*block.term, own, 0)) {
        series.fixed_weight = std::pow(block.scales[series.output], 2);
        series.absorbed = absorbed * static_cast<double>(series.rows.rows());
        // The loss has no rows that tie readings together, so an autoregression only widens the
        // bars.
        if (series.correlation == Correlation::ar1) series.correlation = Correlation::automatic;
        // In space, what a network leaves of the readings is smooth whatever their noise.
        series.in_order &= problem_.domain.is_line();
        // It also gathers in layers and corners, so only a miss beyond the readings' whole size is
        // absurd.
        if (!problem_.domain.is_line())
          series.roughness = series.size / statistics::absurd_distance;
        all.push_back(std::move(series));
      }
    }
    const Index first_prior = blocks_.back().first + blocks_.back().count;
    for (Index row = first_prior; row < loss_.rows(); ++row) {
      const double scale = joint_.series_scales.back().front();
      all.push_back({"", response.row(row) / scale, 1, Series::Noise::prior, 1, 1, scale * scale});
    }
    return statistics::regress(std::move(all), std::move(field_effects), 0);
  }

  /// The standard deviation of each scaled row.
  [[nodiscard]] Vector spreads_of(const Regression& regression) const {
    // The last rows are the priors'.
    Vector spreads = Vector::Constant(loss_.rows(), joint_.series_scales.back().front());
    for (const Block& block : blocks_) {
      spreads.segment(block.first, block.count).setZero();
      if (!block.is(Term::Role::observation)) {
        spreads.segment(block.first, block.count).setConstant(spread_of(block));
        continue;
      }
      const auto noise = std::ranges::find_if(regression.noise, [&](const NoiseReport& known) {
        return known.term == block.term->name;
      });
      for (int k = 0; k < block.term->formula.outputs(); ++k)
        spreads(present_rows(block, k)).setConstant(block.scales[k] * noise->levels[k]);
    }
    return spreads;
  }

  /// What residual a network leaves pushes the positive unknowns, as far as its loss grows with
  /// them.
  void add_scaling_bias(Regression& regression) const {
    Vector gradient = Vector::Zero(regression.step().size());
    for (Index k = 0; k < gradient.size(); ++k)
      gradient[k] = problem_.unknowns[k].bounds.lower >= 0 ? 1 : 0;
    const Vector bias = uncertain_power * physics_loss() / std::max(gradient.sum(), 1.0) *
                        regression.inverse_information * gradient;
    regression.covariance += bias * bias.transpose();
  }

  /// How many of the block's readings the weights absorb: the trace of its part of J·(JᵀJ)⁻¹·Jᵀ,
  /// exactly for a few, and else by Hutchinson's random signs.
  double leverage(const Block& block) {
    constexpr Index most_exact = 128;
    constexpr Index signs = 8;
    if (!factored_) return 0;
    const bool exact = block.count <= most_exact;
    Matrix probes = Matrix::Zero(loss_.rows(), exact ? block.count : signs);
    auto own = probes.middleRows(block.first, block.count);
    if (exact) own.setIdentity();
    if (!exact)
      own = own.unaryExpr([&](double) { return (random_() % 2 == 0 ? 1 : -1) / std::sqrt(signs); });
    const Matrix gradients = equations_.jacobian().transposed_times(probes, model_.weight_count());
    return gradients.cwiseProduct(equations_.solve(gradients)).sum();
  }

  const Problem& problem_;
  const loss::Model& model_;
  JointLoss joint_;
  loss::Loss loss_;
  NormalEquations equations_;
  Vector residuals_;
  training::Weights weights_;
  bool factored_ = false;
  std::vector<Block> blocks_;

  std::mt19937_64 random_{0};
};

}  // namespace

double prior_weight(const Problem& problem, const loss::Model& model,
                    const training::Sampling& sampling, training::Weights weights) {
  return std::max(Analysis(problem, model, sampling, weights).typical_noise() / usual_curvature,
                  least_prior_weight);
}

Fit analyse_jointly(const Problem& problem, const loss::Model& model,
                    const training::Sampling& sampling, training::Weights weights) {
  Analysis analysis(problem, model, sampling, weights);
  const bool has_prior = problem::has(problem, Term::Role::smoothness);
  // A prior bounds the bands, but what the readings leave free is judged without it.
  const Problem bare = problem::without(problem, Term::Role::smoothness);
  const auto [moves, modes] = has_prior ? Analysis(bare, model, sampling, weights).unseen_changes()
                                        : analysis.unseen_changes();
  Fit fit = analysis.fit(has_prior ? Matrix() : modes);
  fit.find_loose_fields(problem, moves);
  return fit;
}

}  // namespace jetpinn::estimate
