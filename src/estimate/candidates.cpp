#include "estimate/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace jetpinn::estimate {
namespace {

/// Two fits are one optimum within a standard error, or this change of the fields.
constexpr double same_effect = 1e-3;

bool has_null_space(const Fit& fit) {
  return fit.regression.null_space.cols() > 0;
}

bool is_near(const Fit& fit, const std::vector<double>& values, double std_errors, double effect) {
  if (!fit.converged() || (has_null_space(fit) && is_poor(fit))) return false;
  const Vector distances = fit.distances_to(values);
  const Vector effects = fit.change_to(values).cwiseProduct(fit.regression.field_effects);
  for (Index k = 0; k < distances.size(); ++k) {
    if (!(distances[k] <= std_errors || std::abs(effects[k]) <= effect)) return false;
  }
  return true;
}

/// An unknown that slid to where nothing depends on it only seems not identifiable.
bool has_run_off(const Fit& fit, const std::vector<double>& start) {
  const problem::Unknowns unknowns = fit.fields().unknowns();
  for (int k = 0; k < unknowns.size() && is_poor(fit); ++k) {
    const double moved = unknowns.parameters[k] - unknowns.maps[k].parameter(start[k]);
    if (std::abs(moved) > 1 && !fit.regression.determines(k)) return true;
  }
  return false;
}

}  // namespace

bool is_poor(const Fit& fit) {
  constexpr double poor_mean_square = 0.1;
  return fit.regression.unexplained > poor_mean_square;
}

std::vector<double> scattered(const Problem& problem, std::vector<double> start, int turn) {
  // In the parameter, so that a positive unknown changes 4 to 55 times.
  constexpr double nearest = 1.5;
  constexpr double stride = 0.5;
  constexpr int laps = 6;
  const int lap = turn / 2;
  for (int k = 0; k < static_cast<int>(start.size()); ++k) {
    const problem::UnknownMap map{problem.unknowns[k].bounds};
    const double sign = (turn + k * lap) % 2 == 0 ? 1 : -1;
    const double distance = nearest + stride * (lap % laps);
    start[k] = map.is_free()
                   ? sign * (start[k] != 0 ? start[k] : 0.5) * std::exp(distance - nearest / 2)
                   : map.value(map.parameter(start[k]) + sign * distance);
  }
  return start;
}

void Candidates::add(Fit fit, const std::vector<double>& start, const char* origin) {
  if (!start.empty()) record_.add_start({origin, fit.unknowns(), fit.regression.deviance});
  if (fit.converged() && has_run_off(fit, start)) {
    fit.failure =
        "No start led to a fit that explains the readings. Try other starts, or check the model.";
  }
  for (Entry& known : fits_) {
    const bool is_better = score(fit) < score(known.fit) - equally_good;
    if (!fit.converged() || is_better || !is_near(known.fit, fit.unknowns(), 1, same_effect))
      continue;
    if (score(fit) < score(known.fit) + about_as_good) ++known.starts;
    return;
  }
  fits_.push_back({std::move(fit)});
}

bool Candidates::is_known(const std::vector<double>& values, double std_errors,
                          double effect) const {
  return std::ranges::any_of(
      fits_, [&](const Entry& known) { return is_near(known.fit, values, std_errors, effect); });
}

/// An accurate solution that fits clearly better is evidence against a converged one, even if its
/// own steps never settled.
double Candidates::score(const Fit& fit) const {
  const bool credible = fit.converged() || fit.solution.error < tolerance_;
  if (!credible || std::isnan(fit.regression.deviance)) return HUGE_VAL;
  return fit.regression.deviance + (fit.converged() ? 0 : 1);
}

double Candidates::lowest_score() const {
  double lowest = HUGE_VAL;
  for (const Entry& entry : fits_) lowest = std::min(lowest, score(entry.fit));
  return lowest;
}

double Candidates::distance_from_preferred(const Fit& fit) const {
  const problem::Unknowns preferred = problem::Unknowns::at(problem_, preferred_);
  const std::vector<double> values = fit.unknowns();
  double sum = 0;
  for (int k = 0; k < preferred.size(); ++k)
    sum += std::pow(preferred.maps[k].parameter(values[k]) - preferred.parameters[k], 2);
  return sum;
}

const Fit& Candidates::best() const {
  const double lowest = lowest_score();
  const auto key = [&](const Fit& fit) {
    const bool top = fit.converged() && score(fit) < lowest + equally_good;
    return std::tuple(!top, top ? distance_from_preferred(fit) : score(fit), fit.solution.error);
  };
  return std::ranges::min_element(
             fits_, [&](const Entry& a, const Entry& b) { return key(a.fit) < key(b.fit); })
      ->fit;
}

int Candidates::agreement() const {
  const double lowest = lowest_score();
  int count = 0;
  for (const auto& [fit, starts] : fits_)
    count += fit.converged() && score(fit) < lowest + equally_good ? starts : 0;
  return count;
}

bool Candidates::has_local_minimum() const {
  return std::ranges::any_of(fits_, [&, lowest = lowest_score()](const Entry& entry) {
    return entry.fit.converged() && !has_null_space(entry.fit) &&
           score(entry.fit) > lowest + equally_good;
  });
}

int Candidates::lone_results() const {
  return static_cast<int>(
      std::ranges::count_if(fits_, [](const Entry& entry) { return entry.starts == 1; }));
}

std::vector<Fit> Candidates::ranked() const {
  const Fit& first = best();
  std::vector<Fit> fits{first};
  for (const auto& [fit, starts] : fits_) {
    if (&fit != &first && fit.converged() && !has_null_space(fit) &&
        score(fit) <= lowest_score() + about_as_good &&
        !is_near(first, fit.unknowns(), 1, same_effect))
      fits.push_back(fit);
  }
  std::stable_sort(fits.begin() + 1, fits.end(),
                   [&](const Fit& a, const Fit& b) { return score(a) < score(b); });
  return fits;
}

}  // namespace jetpinn::estimate
