#pragma once

#include <vector>

#include "forward/record.hpp"
#include "statistics/fit.hpp"

namespace jetpinn::estimate {

using statistics::Fit;

/// A difference of χ², its 95% quantile, within which another optimum is worth a mention.
inline constexpr double about_as_good = 3.84;
/// One within which fits are equally good.
inline constexpr double equally_good = 0.1;

/// The local optima that a search has found.
class Candidates {
 public:
  /// Of equally good fits, the one nearest to `preferred` is the best. A fit whose error is below
  /// `tolerance` counts as evidence even if its steps never settled.
  Candidates(const Problem& problem, std::vector<double> preferred, double tolerance,
             forward::Record& record)
      : problem_(problem),
        preferred_(std::move(preferred)),
        tolerance_(tolerance),
        record_(record) {}

  void add(Fit fit, const std::vector<double>& start, const char* origin);

  [[nodiscard]] bool empty() const { return fits_.empty(); }
  [[nodiscard]] const Fit& last() const { return fits_.back().fit; }
  [[nodiscard]] const Fit& best() const;
  /// The best, then the other optima that fit about as well.
  [[nodiscard]] std::vector<Fit> ranked() const;
  /// How many starts have led to the best fit, or to one as good.
  [[nodiscard]] int agreement() const;
  /// Whether a start has settled on a worse fit, which the readings determine.
  [[nodiscard]] bool has_local_minimum() const;
  /// How many starts have ended where no other has.
  [[nodiscard]] int lone_results() const;

  /// Whether the values are within `std_errors` standard errors of a good fit, or within a change
  /// of the fields by `effect`.
  [[nodiscard]] bool is_known(const std::vector<double>& values, double std_errors,
                              double effect) const;

 private:
  struct Entry {
    Fit fit;
    int starts = 1;
  };

  [[nodiscard]] double score(const Fit& fit) const;
  [[nodiscard]] double lowest_score() const;
  [[nodiscard]] double distance_from_preferred(const Fit& fit) const;

  const Problem& problem_;
  std::vector<double> preferred_;
  double tolerance_;
  forward::Record& record_;
  std::vector<Entry> fits_;
};

/// It leaves so much of the readings' size unexplained that it may be a local minimum.
bool is_poor(const Fit& fit);

/// Alternately up and down, a free unknown with either sign, and further out each time round.
std::vector<double> scattered(const Problem& problem, std::vector<double> start, int turn);

}  // namespace jetpinn::estimate
