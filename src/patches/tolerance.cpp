#include "patches/tolerance.hpp"

#include <cmath>

namespace jetpinn::patches {
namespace {

/// The noise is one draw of many.
constexpr double noise_margin = 8;

template <class Measure>
double largest_ratio(const Discretization& d, const Vector& allowed, Measure measure) {
  double worst = 0;
  for (int v = 0; v < d.system.variables(); ++v) {
    const double ratio = measure(v * d.points()) / allowed[d.slot(v, d.system.orders[v])];
    worst = std::isnan(ratio) ? HUGE_VAL : std::max(worst, ratio);
  }
  return worst;
}

}  // namespace

Extents::Extents(const Discretization& d)
    : lowest(Vector::Constant(d.slots(), HUGE_VAL)),
      highest(-lowest),
      balance(Vector::Zero(d.system.variables())),
      driven(balance) {}

void Extents::include(const Matrix& values) {
  lowest = lowest.cwiseMin(values.colwise().minCoeff().transpose());
  highest = highest.cwiseMax(values.colwise().maxCoeff().transpose());
}

Vector Extents::magnitudes() const {
  return highest.cwiseMax(-lowest).cwiseMax(0);
}

Vector error_scales(const Discretization& d, Vector magnitudes, const Vector& ranges) {
  constexpr double least_variation = 1e-4;
  for (int v = 0; v < d.system.variables(); ++v) {
    double& value = magnitudes[d.slot(v, 0)];
    value = std::min(value, std::max(ranges[d.slot(v, 0)], least_variation * value));
    for (int slot = d.slot(v, 1); slot < d.slot(v, d.system.orders[v]); ++slot)
      magnitudes[slot] = std::max(magnitudes[slot], magnitudes[slot - 1] / d.system.range.length());
  }
  return magnitudes;
}

Vector allowed_errors(const Discretization& d, const Patch& patch, const Vector& scales,
                      const Eigen::Ref<const Vector>& noise, double goal, double damping) {
  // Below this, numbers lose digits to underflow.
  constexpr double least = 1e-290;
  const double per_integral = patch.half_width() / damping;
  Vector allowed(d.slots());
  for (int v = 0; v < d.system.variables(); ++v) {
    const int highest = d.system.orders[v];
    const double floor =
        noise_margin * noise.segment(v * d.points(), d.points()).lpNorm<Eigen::Infinity>();
    double top = highest == 0 ? goal * scales[d.slot(v, 0)] + least : HUGE_VAL;
    double factor = per_integral;
    for (int k = highest - 1; k >= 0; --k, factor *= per_integral) {
      const double own = goal * scales[d.slot(v, k)] + least;
      allowed[d.slot(v, k)] = own + floor * factor;
      top = std::min(top, own / factor);
    }
    allowed[d.slot(v, highest)] = top + floor;
  }
  return allowed;
}

double tail_ratio(const Discretization& d, const Eigen::Ref<const Vector>& weights,
                  const Eigen::Ref<const Vector>& noise, const Vector& allowed) {
  const auto top = d.scheme->coefficients[0].bottomRows<2>();
  return largest_ratio(d, allowed, [&](Index first) {
    const double tail = top.lazyProduct(weights.segment(first, d.points())).cwiseAbs().sum();
    // Rounding does not fall with the patch's length, and so says nothing about that.
    return tail <= noise_margin * noise.segment(first, d.points()).lpNorm<Eigen::Infinity>() ? 0
                                                                                             : tail;
  });
}

double change_ratio(const Discretization& d, const Eigen::Ref<const Vector>& change,
                    const Vector& allowed) {
  return largest_ratio(d, allowed, [&](Index first) {
    return change.segment(first, d.points()).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  });
}

}  // namespace jetpinn::patches
