#include "optimize/levenberg_marquardt.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "optimize/normal_equations.hpp"

namespace jetpinn::optimize {
namespace {

constexpr double least_damping = 1e-19;
constexpr double most_damping = 1e3;

/// `length` is the share of the step that was taken, and `gain` the actual over the promised
/// decrease.
double damping_factor(double length, double gain) {
  if (length < 1) return 0.75 / length;
  if (gain > 0.7) return 0.2;
  return gain > 0.25 ? 0.7 : 1.5;
}

/// Anderson acceleration of the fixed-point iteration x ← x + change(x).
class Accelerator {
 public:
  Vector next(const Vector& x, const Vector& change) {
    const Vector plain = x + change;
    if (last_change_.size() > 0) remember(change - last_change_, plain - last_plain_);
    last_change_ = change;
    last_plain_ = plain;
    Vector result = plain;
    for (std::size_t i = 0; i < changes_.size(); ++i) result -= changes_[i].dot(change) * moves_[i];
    return result;
  }

 private:
  /// Keeps the differences of the changes orthonormal, so that their least squares is a projection.
  void remember(Vector change, Vector move) {
    const double before = change.norm();
    for (std::size_t i = 0; i < changes_.size(); ++i) {
      const double overlap = changes_[i].dot(change);
      change -= overlap * changes_[i];
      move -= overlap * moves_[i];
    }
    const double norm = change.norm();
    if (!(norm > 1e-6 * before)) return;
    changes_.emplace_back(change / norm);
    moves_.emplace_back(move / norm);
  }

  Vector last_change_, last_plain_;
  std::vector<Vector> changes_, moves_;
};

class Iteration {
 public:
  Iteration(LeastSquares& problem, Index columns, double* x)
      : problem_(problem),
        equations_(problem, columns),
        x_(x, problem.size()),
        residuals_(trial(Vector::Zero(columns)).residuals),
        most_corrections_(columns > 400 ? 16 : 12) {}

  [[nodiscard]] double loss() const { return residuals_.squaredNorm(); }

  /// Raises the damping until a step lowers the loss. False if none does.
  bool advance(double& damping, bool has_floor) {
    using Form = NormalEquations::Form;
    // Float32's rounding acts as a damping of its own, which stalls a descent that is further on.
    const bool far = (has_floor || damping > 1e-8) && loss() > 1e-5;
    equations_.linearize(x_.data(), far ? Form::rough : Form::smaller);
    for (double growth = 4; damping < most_damping; damping *= growth, growth *= 2) {
      if (!equations_.factor(damping * equations_.trace())) continue;
      const double factor = try_step();
      if (factor == 0) continue;
      damping = std::max(least_damping, damping * factor);
      return true;
    }
    damping = first_damping;
    return false;
  }

 private:
  struct Trial {
    Vector step;
    Vector residuals;
    double loss = 0;
  };

  Trial trial(Vector step) {
    Vector point = x_;
    point.head(step.size()) += step;
    Vector residuals(problem_.rows());
    problem_.residuals(point.data(), residuals.data());
    const double loss = residuals.squaredNorm();
    return {std::move(step), std::move(residuals), std::isfinite(loss) ? loss : HUGE_VAL};
  }

  /// The loss lies in a narrow, curved valley. This bends a step back into it, towards the
  /// residuals that the linear model promised, reusing the factorisation.
  Trial bend(Trial current, const Vector& promised) {
    const double good_enough = loss() - 0.9 * (loss() - promised.squaredNorm());
    Trial best = current;
    Accelerator accelerator;
    for (int k = 0, misses = 0; k < most_corrections_ && best.loss > good_enough; ++k) {
      if (std::isinf(current.loss)) break;
      current =
          trial(accelerator.next(current.step, equations_.step(current.residuals - promised)));
      if (!(current.loss < 0.99 * best.loss) && ++misses > 2) break;
      if (current.loss < best.loss) best = current;
    }
    return best;
  }

  /// Takes a step if one lowers the loss. Returns the factor for the next damping, or 0 if none
  /// does.
  double try_step() {
    constexpr double probe = 0.1;
    const Vector velocity = equations_.step(residuals_);
    // Central differences give slope and curvature without another pass over the Jacobian.
    const Vector ahead = trial(probe * velocity).residuals - residuals_;
    const Vector behind = trial(-probe * velocity).residuals - residuals_;
    const Vector slope = (ahead - behind) / (2 * probe);
    const Vector acceleration = equations_.step((ahead + behind) / (probe * probe));
    for (const double length : {1.0, 0.5, 0.25}) {
      Vector step = length * velocity;
      if (length * acceleration.norm() < 1.5 * velocity.norm())
        step += length * length / 2 * acceleration;
      const Vector promised = residuals_ + length * slope;
      Trial result = bend(trial(std::move(step)), promised);
      if (!(result.loss < loss())) continue;
      const double gain = (loss() - result.loss) / std::abs(loss() - promised.squaredNorm());
      x_.head(result.step.size()) += result.step;
      residuals_.swap(result.residuals);
      return damping_factor(length, gain);
    }
    return 0;
  }

  LeastSquares& problem_;
  NormalEquations equations_;
  Eigen::Map<Vector> x_;
  Vector residuals_;
  int most_corrections_;
};

}  // namespace

Outcome levenberg_marquardt(LeastSquares& problem, const MarquardtSettings& settings, double* x,
                            double& damping, const Monitor& monitor) {
  constexpr int window = 3;
  Iteration iteration(problem, settings.columns, x);
  if (!std::isfinite(iteration.loss())) {
    return {0, std::numeric_limits<double>::infinity(), stop::undefined};
  }
  std::vector<double> losses{iteration.loss()};
  for (int done = 0;;) {
    const double loss = losses.back();
    if (loss <= settings.target_loss) return {done, loss, stop::target};
    if (done == settings.iterations) return {done, loss, stop::iterations};
    const bool slow =
        done >= window && loss > (1 - settings.least_progress) * losses[done - window];
    if (slow || !iteration.advance(damping, settings.has_floor)) return {done, loss, stop::stalled};
    losses.push_back(iteration.loss());
    ++done;
    if (monitor && !monitor(done, losses.back(), x))
      return {done, losses.back(), stop::interrupted};
  }
}

}  // namespace jetpinn::optimize
