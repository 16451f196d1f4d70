#include "estimate/joint_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "estimate/joint_analysis.hpp"
#include "estimate/joint_loss.hpp"
#include "problem/terms.hpp"
#include "training/architecture.hpp"
#include "training/field_scales.hpp"

namespace jetpinn::estimate {
namespace {

using statistics::Fit;

/// A mean square misfit, relative to the readings' size, that is rarely just noise.
constexpr double poor_misfit = 0.02;
/// One that is not worth lowering.
constexpr double exact = 1e-10;
/// In multiply-adds: no further training starts after this much work.
constexpr double patience = 2.6e13;
constexpr int widest_level = 2;
/// A wider network that changes the answer by less than this has confirmed it.
constexpr double steady = 0.01;
/// Readings fix a function far less sharply than conditions do. The answer may change by this many
/// times the tolerance.
constexpr double tolerance_allowance = 50;

namespace penalty {
constexpr double first_on_line = 10;
constexpr double first_in_space = 0.3;
/// The physics' weight grows by this factor, up to a limit, while the readings' loss exceeds the
/// physics' by a ratio: noise that the physics cannot absorb shows that it can be stiffer.
constexpr double growth = 3;
constexpr double limit = 20;
constexpr double loss_ratio = 10;
/// `Weights::guard` for smooth fields, between the two biases.
constexpr double usual_guard = 0.4;
}  // namespace penalty

namespace rounds {
constexpr int most = 8;
constexpr int iterations_on_line = 20;
constexpr int iterations_in_space = 10;
constexpr double target_loss = 1e-13;
constexpr double least_progress = 0.01;
/// Another follows while one lowers the loss to this share; on the widest network, to the second.
constexpr double worthwhile = 0.7;
constexpr double worthwhile_at_last = 0.85;
/// Or while the prior's weight changes by this factor.
constexpr double prior_change = 2;
}  // namespace rounds

namespace overfitting {
constexpr int most_points = 10'000;
/// A physics loss that is too small to matter; and one, over its weight squared, that shows sharp
/// fields.
constexpr double harmless = 1e-5;
constexpr double sharp = 1.2e-3;
/// The loss on fresh points is this many times that on the network's own.
constexpr double ratio = 4;
}  // namespace overfitting

class JointFit {
 public:
  JointFit(training::Optimizers& optimizers, const Problem& problem, loss::Model model)
      : optimizers_(optimizers), problem_(problem), model_(std::move(model)) {
    weights_.guard = penalty::usual_guard;
    weights_.physics = on_line() ? penalty::first_on_line : penalty::first_in_space;
  }

  Fit run() {
    int level = model_.level;
    const int highest_level = std::max(level + 1, widest_level);
    Fit fit = train_and_analyse();
    double field_change = HUGE_VAL;
    double unknown_change = HUGE_VAL;
    for (; can_go_on() && level < highest_level && widen(level + 1); ++level) {
      const Fit narrower = std::exchange(fit, train_and_analyse());
      field_change = compare_fields(narrower, fit);
      record_.set_error(std::max(fit.solution.error, field_change));
      unknown_change = compare_unknowns(narrower, fit);
      if (unknown_change < steady && field_change < 2 * steady && fit.solution.error < steady / 2)
        break;
    }
    judge(field_change, unknown_change, fit);
    return fit;
  }

 private:
  [[nodiscard]] bool on_line() const { return problem_.domain.is_line(); }
  [[nodiscard]] bool can_go_on() const {
    return !record_.interrupted() && record_.affords(patience);
  }

  [[nodiscard]] training::Sampling fresh_sampling() {
    training::Sampling sampling = training::choose_sampling(problem_, model_, options_);
    sampling.seed = record_.next_seed();
    sampling.follow_residual = true;
    if (options_.points == 0) sampling.points = std::max(sampling.points, least_points_);
    return sampling;
  }

  /// A shape that the user chose is widened too, or the check would compare it with itself.
  bool widen(int level) {
    constexpr int chosen_growth_divisor = 4;
    for (NetworkOptions& network : options_.networks) {
      for (int& width : network.hidden)
        width += (width + chosen_growth_divisor - 1) / chosen_growth_divisor;
    }
    loss::Model wider = training::widened(problem_, options_, model_, level, record_.next_seed());
    const auto size = static_cast<Index>(wider.parameters.size());
    if (!optimizers_.too_large(size, size).empty()) return false;
    model_ = std::move(wider);
    return true;
  }

  /// The loss of the readings, and that of the rest.
  std::array<double, 2> split_loss(loss::Loss& loss) const {
    Vector rows(loss.rows());
    loss.residuals(model_.parameters.data(), rows.data());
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

  /// A network that meets the physics far worse on fresh points has overfitted its own, which
  /// biases the unknowns. Fields that sharp also need the whole guard.
  bool add_points_if_overfitted(int points, double physics) {
    const bool is_sharp =
        least_points_ > 0 || physics > overfitting::sharp * std::pow(weights_.physics, 2);
    if (points >= overfitting::most_points || options_.points > 0 ||
        physics < overfitting::harmless || !is_sharp)
      return false;
    loss::Loss fresh(model_, problem_.domain,
                     JointLoss(problem_, model_, fresh_sampling(), weights_).terms);
    if (!(split_loss(fresh)[1] > overfitting::ratio * physics)) return false;
    weights_.guard = 1;
    least_points_ = std::min(2 * points, overfitting::most_points);
    return true;
  }

  Fit train_and_analyse() {
    const int iterations = on_line() ? rounds::iterations_on_line : rounds::iterations_in_space;
    double last_loss = HUGE_VAL;
    for (int count = 0; count < rounds::most && can_go_on(); ++count) {
      training::rescale_fields(problem_.domain, model_);
      const double prior_before = weights_.smoothness;
      if (problem::has(problem_, Term::Role::smoothness))
        weights_.smoothness = prior_weight(problem_, model_, fresh_sampling(), weights_);
      const training::Sampling sampling = fresh_sampling();
      loss::Loss loss(model_, problem_.domain,
                      JointLoss(problem_, model_, sampling, weights_).terms,
                      optimizers_.kernels(Optimizer::gauss_newton));
      optimizers_.gauss_newton(
          loss, model_,
          {iterations, loss.size(), rounds::target_loss, rounds::least_progress, true}, damping_);

      const auto [readings, physics] = split_loss(loss);
      const bool stiffen = readings > penalty::loss_ratio * physics &&
                           weights_.physics < penalty::limit && readings > exact &&
                           readings < poor_misfit;
      const bool prior_moved =
          std::abs(std::log(weights_.smoothness / prior_before)) > std::log(rounds::prior_change);
      const bool overfitted = add_points_if_overfitted(sampling.points, physics);
      // Polishing a network that is about to be widened is wasted.
      const bool thorough = least_points_ > 0 && model_.level >= widest_level;
      const double worthwhile = thorough ? rounds::worthwhile_at_last : rounds::worthwhile;
      const bool done = readings + physics > worthwhile * last_loss || readings + physics < exact;
      if (done && !stiffen && !prior_moved && !(overfitted && count < 2)) break;
      if (stiffen) weights_.physics *= penalty::growth;
      last_loss = stiffen || (overfitted && thorough) ? HUGE_VAL : readings + physics;
    }
    return analyse_jointly(problem_, model_, fresh_sampling(), weights_);
  }

  /// What the fields changed by, beyond what their bands allow, but at least a tenth of it.
  [[nodiscard]] double compare_fields(const Fit& narrower, const Fit& fit) const {
    forward::Probe probe(problem_, fit.fields());
    for (int f = 0; f < static_cast<int>(problem_.fields.size()); ++f) {
      if (problem::gauge_invariant(problem_, f)) probe.scales[f] = 0;
    }
    const Matrix now = probe.respond(fit.fields());
    const Matrix gradients = now.rightCols(fit.fields().directions());
    const double allowed = (gradients * fit.regression.covariance).cwiseProduct(gradients).sum();
    const Vector change = now.col(forward::column::value) - probe.values(narrower.fields());
    return std::sqrt(std::max(change.squaredNorm() - allowed, 0.01 * change.squaredNorm()));
  }

  /// Widens the error bars by the unknowns' change, and returns the largest relative change that
  /// the noise does not explain.
  static double compare_unknowns(const Fit& narrower, Fit& fit) {
    const std::vector<double> before = narrower.unknowns();
    const std::vector<double> after = fit.unknowns();
    const std::vector<double> slopes = fit.fields().unknowns().slopes();
    const Vector distances = fit.distances_to(before);
    double largest = 0;
    for (Index k = 0; k < distances.size(); ++k) {
      if (distances[k] > 1)
        largest = std::max(largest, std::abs(after[k] - before[k]) /
                                        std::max(std::abs(after[k]), std::abs(slopes[k])));
    }
    const Vector change = fit.change_to(before);
    fit.regression.covariance += change * change.transpose();
    return largest;
  }

  void judge(double field_change, double unknown_change, Fit& fit) const {
    const double allowed = tolerance_allowance * options_.tolerance;
    double& error = fit.solution.error;
    // Fields that nothing fixes differ from one network to the next.
    if (fit.loose_fields.empty() && fit.regression.null_space.cols() == 0)
      error = std::max(error, field_change);
    if (!(unknown_change < allowed)) {
      fit.failure = fmt::format("The unknowns still changed by {:.2g}% on a wider network.",
                                100 * unknown_change);
    }
    const auto is_stated = [](const NoiseReport& noise) { return noise.stated; };
    if (fit.regression.unexplained > poor_misfit && !on_line() &&
        !std::ranges::all_of(fit.regression.noise, is_stated)) {
      fit.failure = fmt::format(
          "The fit misses the readings by {:.0f}% of half their range. If that is their noise, "
          "state it.",
          100 * std::sqrt(fit.regression.unexplained));
    }
    if (!(error < allowed)) fit.failure = statistics::too_inaccurate(error, allowed);
  }

  training::Optimizers& optimizers_;
  const Problem& problem_;
  loss::Model model_;
  Options options_ = optimizers_.options();
  forward::Record& record_ = optimizers_.record();
  training::Weights weights_;
  double damping_ = optimize::close_damping;
  int least_points_ = 0;
};

}  // namespace

Fit fit_jointly(training::Optimizers& optimizers, const Problem& problem, loss::Model model) {
  return JointFit(optimizers, problem, std::move(model)).run();
}

}  // namespace jetpinn::estimate
