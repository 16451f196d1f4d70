#include "statistics/advice.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "problem/terms.hpp"

namespace jetpinn::statistics {
namespace {

/// The noise to expect in new readings of a field with these values: that of its present readings,
/// or else the same share of its size as in the first readings of anything.
Vector expected_noise(const Problem& problem, const Fit& fit, int field, const Vector& values) {
  double relative = 0;
  for (const Term& term : problem.terms) {
    if (term.role != Term::Role::observation) continue;
    const std::vector<NoiseReport>& reports = fit.regression.noise;
    const auto report =
        std::ranges::find_if(reports, [&](const NoiseReport& r) { return r.term == term.name; });
    if (report == reports.end()) continue;
    const std::vector<double>& levels = report->levels;
    const NoiseDetails& details = term.details;
    const auto count = static_cast<Index>(details.deviations.size());
    const double deviation =
        count > 0 ? Eigen::Map<const Vector>(details.deviations.data(), count).mean() : 1;
    const std::vector<Argument>& arguments = term.formula.arguments();
    const auto found = std::ranges::find(arguments, Formula(Field{field}).arguments().front());
    if (found != arguments.end() && arguments.size() == levels.size()) {
      // Noise that shrinks with the value is not trusted to go on shrinking beyond the readings.
      double least = HUGE_VAL;
      for (std::size_t i = found - arguments.begin(); i < term.values.size(); i += levels.size()) {
        if (term.values[i] != 0) least = std::fmin(least, std::abs(term.values[i]));
      }
      return levels[found - arguments.begin()] * deviation * values.unaryExpr([&](double value) {
        return noise_spread(details.model, std::max(std::abs(value), least));
      });
    }
    const double size = problem::reading_sizes(term).front();
    if (relative == 0)
      relative = levels.front() * deviation * noise_spread(details.model, size) / size;
  }
  return Vector::Constant(values.size(),
                          (relative > 0 ? relative : 0.01) * fit.fields().size(field));
}

}  // namespace

std::vector<Advice> advise(const Problem& problem, const Fit& fit) {
  const auto count = static_cast<Index>(problem.unknowns.size());
  if (count == 0) return {};
  const Regression& regression = fit.regression;
  const bool has_intervals = regression.null_space.cols() == 0 && regression.noise_known;
  // What no reading sees yet gets a wide prior, the same in each unknown's relative change.
  const Matrix loose = regression.unseen_changes();
  const auto [squares, directions] = linalg::spectrum(loose * loose.transpose());
  const Matrix span = directions.leftCols(loose.cols());
  const Matrix covariance = regression.covariance + span * span.transpose();
  const auto [variances, axes] = linalg::spectrum(covariance.topLeftCorner(count, count));
  const Matrix whitening =
      axes * variances.cwiseMax(1e-15 * variances[0]).cwiseSqrt().cwiseInverse().asDiagonal();

  const Points candidates =
      sample(problem.domain, {}, problem.domain.is_line() ? 201 : 1700, Layout::grid);
  const std::vector<double> slopes = fit.fields().unknowns().slopes();
  constexpr std::size_t most_fields = 24;
  std::multimap<double, Advice, std::greater<>> ranked;
  for (int field = 0;
       field < static_cast<int>(problem.fields.size()) && ranked.size() < most_fields; ++field) {
    // What has not been measured may not be measurable.
    if (problem::has_readings(problem) &&
        !problem::is_read(problem, Term::Role::observation, field))
      continue;
    const Matrix response = fit.fields().respond(Field{field}, candidates);
    const Matrix gradients = response.rightCols(covariance.cols());
    const Matrix gains = gradients * covariance;
    const Vector totals =
        gains.cwiseProduct(gradients).rowwise().sum() +
        expected_noise(problem, fit, field, response.col(forward::column::value)).cwiseAbs2();
    // The share by which a reading shrinks the determinant of the unknowns' covariance.
    Vector shares =
        (gains.leftCols(count) * whitening).rowwise().squaredNorm().cwiseQuotient(totals);
    shares = shares.array().isFinite().select(shares, 0.0);
    Index best = 0;
    if (!(shares.maxCoeff(&best) > 1e-9)) continue;
    Advice advice{problem.fields[field].name, {candidates[best], candidates[best + 1]}, {}, {}};
    for (Index k = 0; k < count; ++k) {
      advice.sensitivities.push_back(gradients(best, k) / slopes[k]);
      const double explained = gains(best, k) * gains(best, k) / totals[best] / covariance(k, k);
      if (has_intervals) advice.narrowing.push_back(std::sqrt(std::max(0.0, 1 - explained)));
    }
    ranked.emplace(shares[best], std::move(advice));
  }
  std::vector<Advice> all;
  all.reserve(ranked.size());
  for (auto& entry : ranked) all.push_back(std::move(entry.second));
  return all;
}

}  // namespace jetpinn::statistics
