#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/solution.hpp"

namespace jetpinn {

enum class Verdict : std::uint8_t {
  converged,
  not_identifiable,  ///< the readings and conditions leave an unknown or a field free
  misfit,            ///< the best fit misses the readings in a way that noise does not explain
  not_converged,
};

const char* name(Verdict verdict);

struct Estimate {
  std::string name;
  double value = 0;
  bool identifiable = false;
  /// Absent if the quantity is not identifiable.
  std::optional<double> std_error{};
  /// 95%.
  std::optional<std::array<double, 2>> interval{};
  /// The best fit lies on one of its bounds.
  bool at_bound = false;
  /// If the interval comes from the likelihood's profile: values, each with the signed root of the
  /// deviance's rise there, in standard errors.
  std::vector<std::array<double, 2>> profile{};
};

struct StageReport {
  Optimizer optimizer = Optimizer::adam;
  int iterations = 0;
  double loss = 0;
  std::string stop_reason;
};

struct NoiseReport {
  std::string term;
  /// One level for each output.
  std::vector<double> levels;
  bool stated = false;
};

/// The best place for one more reading of a field.
struct Advice {
  std::string field;
  std::vector<double> point;
  /// For each unknown, the field's derivative with respect to it there.
  std::vector<double> sensitivities;
  /// For each unknown, the factor by which that reading would narrow its interval. Empty if there
  /// are no intervals yet.
  std::vector<double> narrowing;
};

/// How well the best fit meets the readings.
struct FitReport {
  /// Unweighted.
  double sum_of_squares = 0;
  /// Twice the negative log-likelihood, less its terms that no fit can change.
  double deviance = 0;
  /// The deviance, plus 2 for each unknown, free mode and estimated noise level.
  double aic = 0;
  int readings = 0;
  double degrees_of_freedom = 0;
};

/// Where one start of the search led.
struct StartReport {
  std::string origin;
  std::vector<double> unknowns;
  /// Infinite if it led nowhere.
  double deviance = 0;
};

struct Summary {
  Verdict verdict = Verdict::not_converged;
  /// The verdict in a sentence.
  std::string reason;
  /// What ran, and what checked it.
  std::string method;
  std::vector<Estimate> unknowns;
  std::vector<Estimate> derived;
  /// What the readings do fix, among unknowns that are not identifiable one by one.
  std::vector<Estimate> combinations;
  /// Between the unknowns, then the derived quantities. NaN for those without an error bar.
  std::vector<std::vector<double>> correlations;
  /// Other values of the unknowns that fit about as well.
  std::vector<std::vector<double>> alternatives;
  std::vector<StartReport> starts;
  /// If there are readings.
  std::optional<FitReport> fit;
  std::vector<NoiseReport> noise;
  /// The χ² test's p-value, if any noise was stated.
  std::optional<double> p_value;
  /// The fields' estimated error relative to their size, apart from the noise in the readings.
  double accuracy = 0;
  std::vector<Advice> advice;
  std::vector<std::string> notes;
  std::vector<StageReport> stages;
  /// Up to about a thousand iterations, evenly thinned.
  std::vector<Progress> history;
  int iterations = 0;
  bool interrupted = false;
  double seconds = 0;
  Solution solution;

  /// An unknown or derived quantity by name.
  [[nodiscard]] const Estimate& operator[](const std::string& name) const;
};

}  // namespace jetpinn
