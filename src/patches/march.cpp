#include "patches/march.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "patches/collocation.hpp"

namespace jetpinn::patches {
namespace {

namespace newton {
constexpr int most_iterations = 12;
/// Where a shorter window has not helped, as after a jump of an algebraic variable.
constexpr int most_patient_iterations = 100;
constexpr int failures_before_patience = 4;
/// The share of the goal that its last step may leave.
constexpr double leftover = 0.03;
/// How far the partials may have moved before the factor is renewed: while iterating, and for
/// the tangents, which may swell a millionfold in a fast phase and must shrink back truly.
constexpr double staleness = 0.03;
constexpr double tangent_staleness = 1e-8;
}  // namespace newton

namespace window {
constexpr double safety = 0.8;
constexpr double most_growth = 4;
constexpr double most_shrinking = 0.1;
constexpr double shrinking_on_failure = 0.25;
/// It is stretched this far to reach the end of its segment.
constexpr double most_stretch = 1.2;
/// A smaller gain in length is not worth a new factor.
constexpr double least_growth = 1.2;
/// So many of the shortest in a row are a singularity, and not a jump.
constexpr int most_unresolved = 8;
}  // namespace window

/// A field that rises from zero like tⁿ looks the same in every window, however short. So while it
/// grows, its error is measured against at least this share of the size that it will reach.
constexpr double least_share_while_growing = 1e-3;

class March {
 public:
  March(const Discretization& d, const Budget& budget)
      : d_(d),
        budget_(budget),
        collocation_(d),
        mesh_{{}, Extents(d)},
        expected_(d.expected.size() > 0 ? d.expected : Vector::Zero(d.slots())),
        previous_(Vector::Zero(d.slots())),
        length_(d.system.range.length()) {}

  Mesh run(const Matrix& start) {
    const analysis::LineSystem& system = d_.system;
    mesh_.is_marched = true;
    mesh_.start = start;
    state_.resize(system.states(), start.cols());
    highest_.resize(system.variables());
    for (int v = 0; v < system.variables(); ++v) {
      state_.middleRows(system.first_state[v], system.orders[v]) =
          start.middleRows(d_.slot(v, 0), system.orders[v]);
      highest_[v] = start(d_.slot(v, system.orders[v]), tangent::value);
    }
    for (int segment = 0; segment < static_cast<int>(d_.segments.size()); ++segment) {
      const Segment& own = d_.segments[segment];
      double layer_length = own.upper - own.lower;
      if (!cross(segment, own.place ? layer_length : length_)) break;
    }
    return std::move(mesh_);
  }

 private:
  bool cross(int segment, double& length) {
    const Segment& own = d_.segments[segment];
    int failures = 0;
    int unresolved = 0;
    for (double x = own.lower; x < own.upper;) {
      const double shortest = own.shortest_patch(x);
      length = std::max(length, shortest);
      const bool reaches_end = x + window::most_stretch * length >= own.upper;
      Patch patch{segment, x, reaches_end ? own.upper : x + length, state_};
      const double width = patch.upper - patch.lower;
      const bool solved = solve(patch, failures >= newton::failures_before_patience);
      const double factor = solved ? length_factor(patch) : window::shrinking_on_failure;
      const bool meets_goal = solved && error_ <= 1;
      mesh_.failure = budget_(iterations_ * collocation_.cost(), mesh_);
      if (!mesh_.failure.empty()) return false;
      if (!meets_goal && length > shortest && width > shortest) {
        length = std::min(length, width) * std::min(factor, failures > 0 ? 0.5 : window::safety);
        ++failures;
        continue;
      }
      patch.unresolved = !meets_goal;
      unresolved = patch.unresolved ? unresolved + 1 : 0;
      if (!solved || unresolved > window::most_unresolved) return fail(d_.on_line(patch, x));
      x = patch.upper;
      accept(std::move(patch));
      if (!state_.col(tangent::value).allFinite()) return fail(own.place.value_or(x));
      // A window that the segment cut short says nothing against the last length.
      if (reaches_end && factor >= 1) {
        length = std::max(length, factor * width);
      } else {
        length = next_length(width, failures > 0 ? std::min(factor, 1.0) : factor);
      }
      failures = 0;
    }
    return true;
  }

  double next_length(double width, double factor) {
    // Gustafsson's prediction: a window that had to be shorter than the last will be so again.
    const double ideal = factor * width;
    const double trend = std::clamp(ideal / std::exchange(last_ideal_, ideal), 0.5, 1.0);
    if (factor * trend < 1 && factor < window::most_growth) return ideal * trend;
    unused_growth_ *= factor;
    if (factor < window::least_growth && unused_growth_ < window::most_growth) return width;
    unused_growth_ = 1;
    return std::max(factor, window::least_growth) * width;
  }

  bool fail(double place) {
    mesh_.failure = fmt::format(
        "The solution cannot be continued beyond {} = {:.6g}: it blows up there, or the equations "
        "have none.",
        d_.system.range.name, place);
    return false;
  }

  /// Newton's method for the weights, from the last window's highest derivatives.
  bool solve(Patch& patch, bool patiently) {
    const int p = d_.points();
    patch.weights.resize(p * highest_.size(), state_.cols());
    auto weights = patch.weights.col(tangent::value);
    for (int v = 0; v < d_.system.variables(); ++v)
      weights.segment(v * p, p).setConstant(patiently && d_.system.orders[v] > 0 ? 0 : highest_[v]);
    double last = HUGE_VAL;
    const int most = patiently ? newton::most_patient_iterations : newton::most_iterations;
    for (iterations_ = 1; iterations_ <= most; ++iterations_) {
      if (!collocation_.evaluate(patch)) return false;
      if (iterations_ > 1 && (!d_.is_rough || patiently)) collocation_.measure_rounding(patch);
      set_scales(patch, collocation_.values());
      collocation_.factor(patch, scales_, patiently ? 0 : newton::staleness);
      const Matrix& steps = collocation_.step_and_noise();
      weights += steps.col(0);
      if (iterations_ == 1) {
        d_.at_nodes(patch, tangent::value, values_);
        set_scales(patch, values_);
      }
      // A smooth change of w grows by up to the window's length, twice h, with each integral.
      const double size = change_ratio(
          d_, steps.col(0), allowed_errors(d_, patch, scales_, steps.col(1), d_.goal, 0.5));
      const double contraction = size / last;
      const double left = size * std::min(1.0, contraction / (1 - std::min(contraction, 0.5)));
      if (iterations_ > 1 && (left <= newton::leftover || size <= 1)) {
        noise_ = steps.col(1);
        allowed_ = allowed_errors(d_, patch, scales_, noise_, d_.goal, p);
        return true;
      }
      if (std::isinf(size) || (contraction > 1 && iterations_ > 2 && !patiently)) return false;
      last = size;
    }
    return false;
  }

  void set_scales(const Patch& patch, const Matrix& values) {
    magnitudes_ = values.cwiseAbs().colwise().maxCoeff();
    const Vector ranges = values.colwise().maxCoeff().transpose().cwiseMax(mesh_.extents.highest) -
                          values.colwise().minCoeff().transpose().cwiseMin(mesh_.extents.lowest);
    scales_ = error_scales(d_, magnitudes_, ranges);
    for (Index slot = 0; slot < scales_.size(); ++slot) {
      if (magnitudes_[slot] > 2 * previous_[slot] || d_.is_layer(patch)) {
        scales_[slot] = std::max(scales_[slot], least_share_while_growing * expected_[slot]);
      }
    }
    for (int v = 0; v < d_.system.variables(); ++v) {
      const int slot = d_.slot(v, 0);
      if (mesh_.extents.highest[slot] - mesh_.extents.lowest[slot] <
              least_share_of_driven * driven_[v] &&
          magnitudes_[slot] < least_share_of_driven * driven_[v])
        scales_[slot] = std::max(scales_[slot], least_share_of_driven * driven_[v]);
    }
  }

  /// Sets `error_`, in units of the goal, and gives the factor on the length that would meet it.
  double length_factor(const Patch& patch) {
    const int p = d_.points();
    // Even a window that is far too long shows what sizes are to come.
    if (d_.expected.size() == 0 && !d_.is_layer(patch)) expected_ = expected_.cwiseMax(magnitudes_);
    if (!d_.is_layer(patch)) collocation_.raise_to_driven(driven_);
    error_ = tail_ratio(d_, patch.weights.col(tangent::value), noise_, allowed_);
    double factor = window::safety * std::pow(error_, -1.0 / (p - 1));
    if (error_ <= 1 && collocation_.defect(patch, allowed_) > 1) {
      error_ = HUGE_VAL;
      factor = window::shrinking_on_failure;
    }
    if (error_ <= 1) {
      // A long Radau window damps what should grow, and would hide an instability.
      const double longest = 0.5 * p / (growth_rate() * (patch.upper - patch.lower));
      if (longest > 0) factor = std::min(factor, window::safety * longest);
      if (longest > 0 && longest < 1) error_ = HUGE_VAL;
    }
    return std::clamp(factor, window::most_shrinking, window::most_growth);
  }

  /// For a large state the eigenvalues cost more than a window, and are renewed less often.
  double growth_rate() {
    // A fifth of the work may go to them, at about 10·n³ multiply-adds.
    const double cost = 50 * std::pow(d_.system.states(), 3);
    credit_ += iterations_ * collocation_.cost();
    if (credit_ < cost) return rate_;
    credit_ = 0;
    return rate_ = collocation_.growth_rate();
  }

  void accept(Patch patch) {
    collocation_.factor(patch, scales_, newton::tangent_staleness);
    collocation_.follow(patch);
    patch.weights.col(tangent::step).setZero();
    state_ = d_.handed_over(patch);
    if (!d_.is_layer(patch)) {
      mesh_.extents.include(collocation_.values());
      collocation_.add_balance(patch, mesh_.extents.balance);
      collocation_.raise_to_driven(mesh_.extents.driven);
      driven_ = mesh_.extents.driven;
      previous_ = magnitudes_;
    }
    for (int v = 0; v < d_.system.variables(); ++v) {
      // Within a layer, a derivative says nothing of what follows.
      if (d_.is_layer(patch) && d_.system.orders[v] > 0) continue;
      highest_[v] = patch.weights((v + 1) * d_.points() - 1, tangent::value);
    }
    mesh_.patches.push_back(std::move(patch));
  }

  const Discretization& d_;
  const Budget& budget_;
  Collocation collocation_;
  Mesh mesh_;
  Matrix state_, values_;
  /// For each variable, its highest derivative at the end of the last window.
  Vector highest_;
  /// `Extents::driven`, with what the windows that were too long have shown.
  Vector driven_ = mesh_.extents.driven;
  /// What rounding does to the present window's weights.
  Vector noise_;
  /// For each slot.
  Vector expected_, previous_, magnitudes_, scales_, allowed_;
  double length_;
  double last_ideal_ = 0;
  /// The product of the gains in length that have been passed up.
  double unused_growth_ = 1;
  double error_ = 0;
  double rate_ = 0;
  double credit_ = 0;
  int iterations_ = 0;
};

}  // namespace

Mesh march(const Discretization& d, const Matrix& start, const Budget& budget) {
  return March(d, budget).run(start);
}

}  // namespace jetpinn::patches
