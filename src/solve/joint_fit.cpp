#include "solve/joint_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "problem/architecture.hpp"
#include "problem/field_scales.hpp"
#include "problem/structure.hpp"
#include "solve/joint_analysis.hpp"
#include "solve/linearize.hpp"

namespace jetpinn::solver {
namespace {

using problem::Model;

/// A mean square misfit, relative to the readings' size, that is rarely just noise.
constexpr double poor_misfit = 0.02;

/// One that is not worth lowering.
constexpr double exact = 1e-10;

/// In multiply-adds: no further training starts after this much work.
constexpr double patience = 2.6e13;

constexpr int widest_level = 2;

class JointFit {
 public:
  JointFit(Session& session, const Problem& problem, Model model)
      : session_(session),
        problem_(problem),
        piece_{std::move(model), problem.domain.ranges[0].upper} {
    piece_.damping = optimize::close_damping;
    weights_.guard = 0.4;
    weights_.physics = on_line() ? 10 : 0.3;
  }

  Fit run() {
    int level = piece_.model.level;
    constexpr double steady = 0.01;
    const int highest_level = std::max(level + 1, widest_level);
    Fit fit = train_and_analyse();
    double field_change = HUGE_VAL;
    double unknown_change = HUGE_VAL;
    while (!session_.interrupted && level < highest_level && session_.work < patience &&
           widen(++level)) {
      const Fit narrower = std::exchange(fit, train_and_analyse());
      field_change = compare_fields(narrower, fit);
      unknown_change = compare_unknowns(narrower, fit);
      if (unknown_change < steady && field_change < 2 * steady && fit.error < steady / 2) break;
    }
    judge(field_change, unknown_change, fit);
    return fit;
  }

 private:
  [[nodiscard]] bool on_line() const { return problem_.domain.is_line(); }

  [[nodiscard]] problem::Sampling fresh_sampling() {
    problem::Sampling sampling = problem::choose_sampling(problem_, piece_.model, session_.options);
    sampling.seed = session_.next_seed();
    sampling.follow_residual = true;
    if (session_.options.points == 0) sampling.points = std::max(sampling.points, least_points_);
    return sampling;
  }

  bool widen(int level) {
    Model wider =
        problem::widened(problem_, session_.options, piece_.model, level, session_.next_seed());
    const auto size = static_cast<Index>(wider.parameters.size());
    if (!session_.too_large(size, size).empty()) return false;
    piece_.model = std::move(wider);
    return true;
  }

  /// The loss of the readings, and that of the rest.
  std::array<double, 2> split_loss(problem::Loss& loss) const {
    Vector rows(loss.rows());
    loss.residuals(piece_.model.parameters.data(), rows.data());
    std::array<double, 2> parts{};
    Index first = 0;
    for (std::size_t t = 0; t < problem_.terms.size(); ++t) {
      const Index count = loss.terms()[t].rows();
      const Term::Role role = problem_.terms[t].role;
      if (role != Term::Role::smoothness)
        parts[role == Term::Role::observation ? 0 : 1] += rows.segment(first, count).squaredNorm();
      first += count;
    }
    return parts;
  }

  /// A network that meets the physics far worse on fresh points has been cheating between its own,
  /// which biases the unknowns. Fields that sharp also need the whole guard.
  bool add_points_if_cheating(int points, double physics) {
    constexpr int most_points = 10'000;
    constexpr double harmless = 1e-5;
    const bool is_sharp = least_points_ > 0 || physics > 1.2e-3 * std::pow(weights_.physics, 2);
    if (points >= most_points || session_.options.points > 0 || physics < harmless || !is_sharp) {
      return false;
    }
    problem::Loss fresh(piece_.model, problem_.domain,
                        problem::scaled_terms(problem_, piece_.model, fresh_sampling(), weights_));
    if (!(split_loss(fresh)[1] > 4 * physics)) return false;
    weights_.guard = 1;
    least_points_ = std::min(2 * points, most_points);
    return true;
  }

  Fit train_and_analyse() {
    constexpr int most_rounds = 8;
    const int iterations = on_line() ? 20 : 10;
    Model& model = piece_.model;
    const bool has_prior = problem::has(problem_, Term::Role::smoothness);
    double last_loss = HUGE_VAL;
    for (int round = 0; round < most_rounds && !session_.interrupted && session_.work < patience;
         ++round) {
      problem::rescale_fields(problem_.domain, model);
      const problem::Weights before = weights_;
      if (has_prior)
        weights_.smoothness =
            analyse_jointly(problem_, fresh_sampling(), weights_, false, piece_).prior_weight;
      const problem::Sampling sampling = fresh_sampling();
      problem::Loss loss(model, problem_.domain,
                         problem::scaled_terms(problem_, model, sampling, weights_),
                         session_.kernels(Optimizer::gauss_newton));
      session_.gauss_newton(loss, model, {iterations, loss.size(), 1e-13, 0.01, true},
                            piece_.damping);
      const auto [readings, physics] = split_loss(loss);
      // Noise that the physics cannot absorb shows that it can be stiffer, which lessens the bias.
      const bool stiffen = readings > 10 * physics && weights_.physics < 20 && readings > exact &&
                           readings < poor_misfit;
      const bool prior_moved = std::abs(std::log(weights_.smoothness / before.smoothness)) > 0.7;
      const bool cheating = add_points_if_cheating(sampling.points, physics);
      // Polishing a network that is about to be widened is wasted.
      const bool thorough = least_points_ > 0 && model.level >= widest_level;
      const bool done =
          readings + physics > (thorough ? 0.85 : 0.7) * last_loss || readings + physics < exact;
      if (done && !stiffen && !prior_moved && !(cheating && round < 2)) break;
      if (stiffen) weights_.physics *= 3;
      last_loss = stiffen || (cheating && thorough) ? HUGE_VAL : readings + physics;
    }
    problem::Sampling sampling = fresh_sampling();
    sampling.most_readings = most_joint_readings;
    return analyse_jointly(problem_, sampling, weights_, true, piece_).fit;
  }

  /// What the fields changed by, beyond what their bands allow.
  [[nodiscard]] double compare_fields(const Fit& narrower, const Fit& fit) const {
    problem::LossTerm probe = probe_term(problem_, piece_.model);
    for (int f = 0; f < static_cast<int>(problem_.fields.size()); ++f) {
      if (problem::gauge_invariant(problem_, f)) probe.scales[f] = 0;
    }
    const Matrix now = probe_response(probe, problem_.domain, fit.pieces);
    const Matrix gradients = now.rightCols(fit.regression.reach.size());
    const double allowed = (gradients * fit.regression.covariance).cwiseProduct(gradients).sum();
    const Vector change =
        now.col(column::value) -
        probe_response(probe, problem_.domain, narrower.pieces).col(column::value);
    return std::sqrt(std::max(change.squaredNorm() - allowed, 0.01 * change.squaredNorm()));
  }

  /// Widens the error bars by the unknowns' change, and returns the largest relative change that
  /// the noise does not explain.
  static double compare_unknowns(const Fit& narrower, Fit& fit) {
    const std::vector<double> before = narrower.unknowns();
    const std::vector<double> after = fit.unknowns();
    const Vector distances = fit.distances_to(before);
    const std::vector<double> slopes = fit.pieces.front().model.unknown_slopes();
    Vector change = Vector::Zero(fit.regression.reach.size());
    double largest = 0;
    for (Index k = 0; k < distances.size(); ++k) {
      if (distances[k] == 0) continue;
      change[k] = (after[k] - before[k]) / slopes[k];
      if (distances[k] > 1)
        largest = std::max(largest, std::abs(after[k] - before[k]) /
                                        std::max(std::abs(after[k]), std::abs(slopes[k])));
    }
    fit.regression.covariance += change * change.transpose();
    return largest;
  }

  void judge(double field_change, double unknown_change, Fit& fit) const {
    const double allowed = 50 * session_.options.tolerance;
    // Fields that nothing fixes differ from one network to the next.
    if (fit.loose_fields.empty() && fit.regression.blind.cols() == 0)
      fit.error = std::max(fit.error, field_change);
    if (!(unknown_change < allowed)) {
      fit.failure = fmt::format("The unknowns still changed by {:.2g}% on a wider network.",
                                100 * unknown_change);
    }
    const auto is_stated = [](const NoiseReport& noise) { return noise.stated; };
    if (fit.regression.unexplained > poor_misfit && !on_line() &&
        !std::all_of(fit.regression.noise.begin(), fit.regression.noise.end(), is_stated)) {
      fit.failure = fmt::format(
          "The fit misses the readings by {:.0f}% of their size. If that is their noise, state it.",
          100 * std::sqrt(fit.regression.unexplained));
    }
    if (!(fit.error < allowed)) fit.failure = too_inaccurate(fit.error, allowed);
  }

  Session& session_;
  const Problem& problem_;
  Piece piece_;
  problem::Weights weights_;
  int least_points_ = 0;
};

}  // namespace

Fit fit_jointly(Session& session, const Problem& problem, Model model) {
  return JointFit(session, problem, std::move(model)).run();
}

}  // namespace jetpinn::solver
