#include "verify/distance.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/landmarks.hpp"
#include "problem/terms.hpp"

namespace jetpinn::verify {

void Samples::add(const patches::PatchFields& fields) {
  constexpr Index fewest_in_all = 400;
  constexpr Index fewest_in_each = 4;
  const Index each = std::max(fewest_in_each, fewest_in_all / fields.count());
  const double angle = geometry::pi / static_cast<double>(each);
  for (Index patch = 0; patch < fields.count(); ++patch) {
    const double half_width = fields.boxes[2 * patch + 1];
    // Chebyshev's points, turned a little from patch to patch, so that all phases are seen.
    const double turn = 0.1 + 0.8 * std::fmod(0.618 * static_cast<double>(patch), 1.0);
    for (Index i = 0; i < each; ++i) {
      const double phase = angle * (static_cast<double>(i) + turn);
      points.coordinates.push_back(fields.boxes[2 * patch] + half_width * (1 - std::cos(phase)));
      lengths.push_back(half_width * angle * std::sin(phase));
    }
  }
}

double distance(const forward::Approximation& fields, const patches::PatchFields& reference,
                const std::vector<bool>& may_jump) {
  // A level hides a variation that is smaller than this share of it in its rounding.
  constexpr double least_variation = 1e-6;
  Samples samples;
  samples.add(reference);
  if (const auto* own = dynamic_cast<const patches::PatchFields*>(&fields)) samples.add(*own);
  const auto count = static_cast<Index>(may_jump.size());
  const Formula all = problem::all_fields(may_jump.size());
  const Matrix exact = reference.values(all, samples.points).reshaped(count, samples.points.size());
  const Matrix errors =
      fields.values(all, samples.points).reshaped(count, samples.points.size()) - exact;
  if (!errors.allFinite()) return HUGE_VAL;
  Vector shares = Eigen::Map<const Vector>(samples.lengths.data(), samples.points.size());
  shares /= shares.sum();

  double worst = 0;
  for (Index f = 0; f < count; ++f) {
    const double largest = exact.row(f).lpNorm<Eigen::Infinity>();
    // Only a field that is zero but for rounding has a size far above its values.
    const bool is_zero = reference.size(static_cast<int>(f)) > 2 * largest;
    const double unit = is_zero ? reference.size(static_cast<int>(f)) : largest;
    const Eigen::ArrayXd values = exact.row(f) / unit;
    const Eigen::ArrayXd misses = errors.row(f) / unit;
    const auto root_mean_square = [&](const Eigen::ArrayXd& numbers) {
      return std::sqrt(shares.dot(numbers.square().matrix()));
    };
    const double range = std::clamp(values.maxCoeff() - values.minCoeff(), least_variation, 1.0);
    const double spread = std::min(root_mean_square(values), std::max(range, least_variation));
    worst = std::max({worst, root_mean_square(misses) / (is_zero ? 1 : spread),
                      may_jump[f] ? 0 : misses.abs().maxCoeff() / (is_zero ? 1 : range)});
  }
  return worst;
}

}  // namespace jetpinn::verify
