#include "statistics/noise_pool.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "forward/approximation.hpp"

namespace jetpinn::statistics {
namespace {

namespace column = forward::column;
using Noise = Series::Noise;

/// Relative to the readings' size: fits that differ by less than the first are equally good, and a
/// miss below the second refutes no model, since computed readings have such errors.
constexpr double unresolved_miss = 1e-6;
constexpr double harmless_miss = 1e-3;
/// Residuals that amount to fewer independent readings are a trend, and no noise.
constexpr double fewest_independent = 4;
/// Shares of the readings' variance.
constexpr double some_of_variance = 0.1;
constexpr double much_of_variance = 0.25;
constexpr double most_of_variance = 0.5;

/// Prais and Winsten: those of an autoregression, scaled to the noise's own variance.
Matrix innovations(const Eigen::Ref<const Matrix>& rows, double coefficient) {
  Matrix result = rows;
  if (const Index pairs = rows.rows() - 1; coefficient != 0 && pairs > 0) {
    result.bottomRows(pairs) = (rows.bottomRows(pairs) - coefficient * rows.topRows(pairs)) /
                               std::sqrt(1 - coefficient * coefficient);
  }
  return result;
}

std::string name_of(const Series& series) {
  const Term& term = *series.source;
  if (term.formula.outputs() == 1 || series.pooled) return term.name;
  return static_cast<std::size_t>(series.output) < term.labels.size()
             ? fmt::format("{} in {}", term.labels[series.output], term.name)
             : fmt::format("column {} of {}", series.output + 1, term.name);
}

std::string place_of(const Outlier& outlier) {
  const Term& term = *outlier.series->source;
  const Index point = outlier.series->readings[outlier.row] / term.formula.outputs();
  return !term.has_lines() ? fmt::format("Reading {} of {}", point + 1, name_of(*outlier.series))
                           : fmt::format("The reading on line {} of {}", term.details.lines[point],
                                         name_of(*outlier.series));
}

}  // namespace

template <class Part>
double NoisePool::total(Part part) const {
  double sum = 0;
  for (const Member& member : members_) sum += std::invoke(part, member);
  return sum;
}

bool NoisePool::holds_readings() const {
  return first().kind == Noise::stated || first().kind == Noise::estimated;
}

double NoisePool::weight(const Member& member) const {
  return member.fixed_weight.value_or(member.emphasis / (level_ * level_));
}

std::vector<const Series*> NoisePool::series() const {
  std::vector<const Series*> all;
  all.reserve(members_.size());
  for (const Member& member : members_) all.push_back(&member);
  return all;
}

void NoisePool::add(Series series) {
  Member& member = members_.emplace_back(Member{std::move(series)});
  std::vector<Index> columns{column::value, column::correction};
  for (Index k = 0; k < directions_; ++k) {
    if (member.rows.col(column::first_sensitivity + k).isZero(0)) continue;
    member.directions.push_back(k);
    columns.push_back(column::first_sensitivity + k);
  }
  if (static_cast<Index>(columns.size()) < member.rows.cols())
    member.rows = member.rows(Eigen::all, columns).eval();
  // A reading that only repeats a condition says nothing, of the unknowns or of the noise.
  const double nothing = least_noise * member.size;
  for (Index row = 0; row < member.rows.rows(); ++row) {
    const bool is_censored = !member.censoring.empty() && member.censoring[row] != Censoring::none;
    const bool repeats = directions_ > 0 && std::abs(member.rows(row, column::value)) <= nothing &&
                         member.rows.row(row).lpNorm<Eigen::Infinity>() <= nothing;
    member.count += repeats ? 0 : 1;
    member.measured += repeats || is_censored ? 0 : 1;
    reweighted_ |= is_censored;
  }
  reweighted_ |= member.heavy_tailed;
  size_ = std::max(size_, member.size);
}

void NoisePool::begin(std::optional<NoiseLevel> fixed) {
  level_ = fixed ? fixed->level : first().noise;
  whitening_ = fixed ? fixed->whitening : 0;
  if (!fixed && first().correlation == Correlation::ar1 && !reweighted_)
    whitening_ =
        autocorrelation(series(), static_cast<double>(first().directions.size())).coefficient;
  if (!fixed && first().kind == Noise::estimated) {
    const double squares =
        total([](const Member& m) { return m.rows.col(column::value).squaredNorm(); });
    level_ =
        std::max(std::sqrt(squares / std::max(total(&Member::count), 1.0)), least_noise * size_);
  }
  for (Member& member : members_) weigh(member);
}

void NoisePool::weigh(Member& member) const {
  const Vector& roots = member.deviance_roots;
  if (!reweighted_ && whitening_ == 0) {
    member.gram = linalg::transposed_product(member.rows, member.rows);
    member.squares = member.gram(column::value, column::value);
    member.deviance = roots.size() > 0 ? roots.squaredNorm() : member.squares;
    return;
  }
  Matrix rows = innovations(member.rows, whitening_);
  member.squares = member.deviance = 0;
  for (Index row = 0; row < rows.rows(); ++row) {
    const RowLoss loss = loss_of(member, row, rows(row, column::value) / level_);
    rows.row(row) *= std::sqrt(loss.weight);
    rows(row, column::value) = level_ * loss.score / std::sqrt(loss.weight);
    member.squares += level_ * level_ * loss.square;
    member.deviance += level_ * level_ * loss.deviance;
  }
  if (roots.size() > 0) member.deviance = innovations(roots, whitening_).squaredNorm();
  member.gram = linalg::transposed_product(rows, rows);
}

void NoisePool::add_information(Matrix& sum) const {
  for (const Member& m : members_) sum(m.directions, m.directions) += weight(m) * m.information();
}

void NoisePool::add_gradient(Index of, Vector& sum) const {
  for (const Member& m : members_) sum(m.directions) += weight(m) * m.gradient(of);
}

void NoisePool::add_signal(Matrix& sum) const {
  for (const Member& m : members_)
    sum(m.directions, m.directions) += m.information() / (std::max(m.count, 1.0) * m.size * m.size);
}

double NoisePool::squares_after(const Vector& step) const {
  return total([&](const Member& member) {
    if (reweighted_) return member.squares;
    const Vector own = step(member.directions);
    return std::max(0.0, member.squares + own.dot(2 * member.gradient(column::value) +
                                                  member.information() * own));
  });
}

bool NoisePool::estimate(const Vector& step, const Matrix& inverse_information) {
  constexpr double steady = 1e-5;
  leverage_ = total([&](const Member& m) {
    return m.absorbed +
           weight(m) *
               inverse_information(m.directions, m.directions).cwiseProduct(m.information()).sum();
  });
  const double freedom = total(&Member::count) - leverage_;
  if (first().kind != Noise::estimated) return false;
  const double before = level_;
  // With no freedom left, the level only has to be one at which the fit is sound.
  level_ = freedom > least_freedom && total(&Member::measured) > 0
               ? std::max(std::sqrt(squares_after(step) / freedom), least_noise * size_)
               : size_;
  if (std::abs(level_ / before - 1) <= steady) {
    level_ = before;
    return false;
  }
  for (Member& member : members_) {
    if (reweighted_) weigh(member);
  }
  return true;
}

std::pair<double, double> NoisePool::weighted_squares() const {
  return {total(&Member::deviance), first().emphasis / (level_ * level_)};
}

void NoisePool::report_level(std::vector<NoiseReport>& reports) const {
  auto report = std::ranges::find_if(
      reports, [&](const NoiseReport& known) { return known.term == first().term; });
  if (report == reports.end())
    report = reports.insert(report, {first().term, {}, first().kind == Noise::stated});
  for (const Member& member : members_) {
    report->levels.resize(std::max<std::size_t>(report->levels.size(), member.output + 1));
    report->levels[member.output] = level_;
  }
}

void NoisePool::conclude(Regression& result, ChiSquared& stated) {
  const double deviance = total(&Member::deviance);
  const double count = total(&Member::count);
  const double floor = std::pow(unresolved_miss * size_, 2);
  if (first().kind == Noise::prior) result.deviance += deviance / (level_ * level_);
  if (first().kind == Noise::model && !first().fixed_weight)
    result.deviance += std::log(deviance + floor);
  if (!holds_readings()) return;

  // The rows' own number, so that fits can be compared whichever of them repeat a condition.
  const double rows = total([](const Member& m) { return static_cast<double>(m.rows.rows()); });
  double own = (rows - static_cast<double>(members_.size())) * std::log1p(-whitening_ * whitening_);
  if (first().kind == Noise::stated) {
    own += deviance / (level_ * level_);
    if (!first().heavy_tailed) {
      stated.sum +=
          squares_after(result.step()) / (level_ * level_ + std::pow(first().solver_error, 2));
      stated.freedom += count - leverage_;
    }
  } else {
    own += reweighted_
               ? deviance / (level_ * level_) + 2 * total(&Member::measured) * std::log(level_)
               : rows * (1 + std::log(std::max(deviance, 0.0) / std::max(rows, 1.0) + floor));
    result.noise_known &= count - leverage_ > least_freedom || rows == 0;
  }
  result.deviance += first().emphasis * own;
  result.readings += count;
  result.freedom += count - leverage_;
  result.unexplained =
      std::fmax(result.unexplained, total(&Member::squared_misses) / total(&Member::squared_sizes));
  report_level(result.noise);
  if (first().source != nullptr && rows > 0) test_residuals(result);
}

void NoisePool::test_residuals(Regression& result) {
  const double count = std::max(total(&Member::count), 1.0);
  const double miss = std::sqrt(
      total([](const Member& m) { return m.rows.col(column::value).squaredNorm(); }) / count);
  if (miss <= unresolved_miss * size_ + first().solver_error) return;
  const double harmless = harmless_miss * size_;
  if (!first().heavy_tailed && result.misfit.empty()) {
    const double least_spread =
        std::max({first().kind == Noise::stated ? level_ : 0, 0.1 * harmless, first().roughness});
    if (const std::optional<Outlier> outlier = find_outlier(series(), leverage_, least_spread)) {
      result.misfit = fmt::format(
          "{} misses the fit by {:.0f} times the spread of the rest. Mend it, or allow for such "
          "readings with noise_model = \"student\".",
          place_of(*outlier), outlier->distance);
    }
  }
  if (first().in_order) test_neighbours(miss > harmless, result);
}

void NoisePool::take_scores() {
  for (Member& member : members_) {
    for (Index row = 0; row < member.rows.rows(); ++row) {
      const RowLoss loss = loss_of(member, row, member.rows(row, column::value) / level_);
      member.rows.row(row) *= std::sqrt(loss.weight);
      member.rows(row, column::value) = level_ * loss.score;
    }
  }
}

double NoisePool::gain_on_mean() const {
  if (!holds_readings()) return 0;
  const double left = total(&Member::squared_misses) / total(&Member::squared_variation);
  if (!(left > most_of_variance) || std::isinf(left) || first().heavy_tailed) return HUGE_VAL;
  return -total(&Member::count) * std::log(left);
}

void NoisePool::test_neighbours(bool may_refute, Regression& result) {
  if (reweighted_) take_scores();
  const Autocorrelation found = autocorrelation(series(), leverage_);
  const bool is_patterned = found.significant || has_pattern(series());
  result.systematic |= is_patterned;
  result.leaves_signal |=
      total(&Member::squared_misses) > much_of_variance * total(&Member::squared_variation) &&
      is_patterned;
  const bool swings = std::ranges::any_of(members_, [](const Member& m) {
    return m.squared_misses > some_of_variance * m.squared_variation && oscillates(m);
  });
  result.leaves_signal |= swings;
  const bool is_trend = found.significant && found.independent < fewest_independent;
  if ((is_trend || swings) && may_refute && first().correlation != Correlation::none &&
      result.misfit.empty()) {
    result.misfit = fmt::format(
        "The residuals of {} are systematic: they {}. An equation, a condition or a constant is "
        "wrong, or the best fit was not found.",
        name_of(first()),
        is_trend ? fmt::format("amount to {:.1f} independent readings", found.independent)
                 : "oscillate");
  }
  if (first().correlation == Correlation::ar1) {
    result.notes.push_back(
        fmt::format("The noise in {} is fitted with a correlation of {:.2f} between neighbours.",
                    name_of(first()), whitening_));
  }
  if (!found.significant || first().correlation != Correlation::automatic) return;
  // Residuals so far below the stated noise are the solver's, and say nothing of that noise.
  constexpr double faintest_noise = 0.03;
  const double squares =
      total([](const Member& m) { return m.rows.col(column::value).squaredNorm(); });
  if (first().kind == Noise::stated &&
      squares < total(&Member::count) * std::pow(faintest_noise * level_, 2))
    return;
  widening_ = found.coefficient;
  const Matrix& inverse = result.inverse_information;
  Matrix information = Matrix::Zero(directions_, directions_);
  add_information(information);
  const Vector widened = (inverse * (score_variance() - information) * inverse).diagonal();
  double most = 0;
  for (Index k = 0; k < directions_; ++k) most = std::fmax(most, widened[k] / inverse(k, k));
  if (directions_ > 0) {
    result.notes.push_back(
        fmt::format("Neighbouring residuals of {} are correlated ({:.2f}), so the error bars are "
                    "widened, by up to {:.1f} times.",
                    name_of(first()), found.lag_one, std::sqrt(1 + most)));
  }
}

void NoisePool::add_solver_errors(double& corrected, double& uncorrected) const {
  for (const Member& member : members_) {
    corrected += member.gram(column::correction, column::correction) / (level_ * level_);
    uncorrected += member.count * std::pow(member.solver_error / level_, 2);
  }
}

bool NoisePool::has_best_weights() const {
  return !first().fixed_weight && first().emphasis == 1 && widening_ == 0;
}

Matrix NoisePool::score_variance() const {
  Matrix sum = Matrix::Zero(directions_, directions_);
  for (const Member& member : members_) {
    const auto slopes = member.rows.rightCols(static_cast<Index>(member.directions.size()));
    sum(member.directions, member.directions) +=
        std::pow(weight(member) * level_, 2) *
        (widening_ != 0 ? correlated_gram(slopes, widening_) : Matrix(member.information()));
  }
  if (widening_ == 0 || first().kind != Noise::estimated) return sum;
  // The fit takes more of correlated noise than of white, so the residuals understate its level.
  const double count = total(&Member::count);
  const double taken = std::min(leverage_ * (1 + widening_) / (1 - widening_), count / 2);
  return sum * std::max((count - leverage_) / (count - taken), 1.0);
}

std::optional<double> NoisePool::freedom_of_level() const {
  const double count = total(&Member::count);
  const double coefficient = std::max(std::abs(whitening_), widening_);
  if (!holds_readings() || (first().kind == Noise::stated && coefficient == 0)) return std::nullopt;
  if (count - leverage_ <= least_freedom) return std::nullopt;
  // A long-run variance is known only as well as the independent readings tell it.
  constexpr double fewest = 2;
  const double freedom = count - leverage_;
  return std::min(freedom, std::max(freedom * (1 - coefficient) / (1 + coefficient), fewest));
}

}  // namespace jetpinn::statistics
