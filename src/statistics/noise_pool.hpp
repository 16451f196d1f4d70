#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "statistics/regression.hpp"
#include "statistics/residual_tests.hpp"

namespace jetpinn::statistics {

/// A noise level needs about one reading to spare.
inline constexpr double least_freedom = 0.5;

struct ChiSquared {
  double sum = 0;
  double freedom = 0;
};

/// The series that share a noise level: one column of readings, in every experiment. Sums are added
/// to vectors and matrices over all directions.
class NoisePool {
 public:
  explicit NoisePool(Index directions) : directions_(directions) {}

  void add(Series series);
  /// Once every series is there.
  void begin(std::optional<NoiseLevel> fixed);
  [[nodiscard]] NoiseLevel level() const { return {level_, whitening_}; }

  void add_information(Matrix& sum) const;
  /// SᵀW times the value's or the correction's column.
  void add_gradient(Index of, Vector& sum) const;
  /// SᵀS as a mean square relative to the values' size, whatever the noise.
  void add_signal(Matrix& sum) const;

  /// Brings an estimated level nearer to what the step will leave. True if it has changed.
  bool estimate(const Vector& step, const Matrix& inverse_information);
  /// Adds its part to the deviance, the counts and the reports, and tests its residuals.
  void conclude(Regression& result, ChiSquared& stated);

  /// By how much the deviance is lower than that of each series' own mean. Infinite if the fit
  /// explains most of the readings' variation, or may be meant to miss some of them.
  [[nodiscard]] double gain_on_mean() const;

  [[nodiscard]] std::pair<double, double> weighted_squares() const;
  /// The squares of the solver's errors in units of the noise, with and without a known shape.
  void add_solver_errors(double& corrected, double& uncorrected) const;
  [[nodiscard]] bool has_best_weights() const;
  /// SᵀWΣWS.
  [[nodiscard]] Matrix score_variance() const;
  /// Nothing if the level is known.
  [[nodiscard]] std::optional<double> freedom_of_level() const;

 private:
  /// Its rows keep only the sensitivities that are not zero.
  struct Member : Series {
    std::vector<Index> directions{};
    /// Of its rows as they are weighted.
    Matrix gram{};
    /// Rows that say anything, and those of them that are not censored.
    double count = 0;
    double measured = 0;
    /// Sums of `RowLoss`, times the level squared.
    double deviance = 0;
    double squares = 0;

    [[nodiscard]] auto information() const {
      const auto size = static_cast<Index>(directions.size());
      return gram.bottomRightCorner(size, size);
    }
    [[nodiscard]] auto gradient(Index of) const {
      return gram.col(of).tail(static_cast<Index>(directions.size()));
    }
  };

  [[nodiscard]] const Member& first() const { return members_.front(); }
  [[nodiscard]] bool holds_readings() const;
  [[nodiscard]] double weight(const Member& member) const;
  [[nodiscard]] std::vector<const Series*> series() const;
  [[nodiscard]] double squares_after(const Vector& step) const;
  template <class Part>
  [[nodiscard]] double total(Part part) const;
  void weigh(Member& member) const;
  void test_residuals(Regression& result);
  void test_neighbours(bool may_refute, Regression& result);
  /// Leaves each row's score in place of its residual, and its slopes as they are weighted.
  void take_scores();
  void report_level(std::vector<NoiseReport>& reports) const;

  Index directions_;
  std::vector<Member> members_;
  double level_ = 1;
  double size_ = 0;
  /// Its rows' weights depend on the level.
  bool reweighted_ = false;
  /// The degrees of freedom that the fit takes.
  double leverage_ = 0;
  /// An autoregression's coefficient: one that is fitted, and one that only widens the bars.
  double whitening_ = 0;
  double widening_ = 0;
};

}  // namespace jetpinn::statistics
