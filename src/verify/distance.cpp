#include "verify/distance.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/landmarks.hpp"
#include "patches/parts.hpp"
#include "problem/terms.hpp"

namespace jetpinn::verify {

void Samples::add(const patches::PatchFields& fields, Index fewest_in_all) {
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

namespace {

double distance_on(const Samples& samples, const std::vector<int>& numbers,
                   const forward::Approximation& fields, const forward::Approximation& reference,
                   const std::vector<bool>& may_jump) {
  // A level hides a variation that is smaller than this share of it in its rounding.
  constexpr double least_variation = 1e-6;
  const auto count = static_cast<Index>(numbers.size());
  std::vector<Formula> parts;
  parts.reserve(numbers.size());
  for (const int number : numbers) parts.emplace_back(Field{number});
  const Formula all(parts);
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
    const bool is_zero = reference.size(numbers[f]) > 2 * largest;
    const double unit = is_zero ? reference.size(numbers[f]) : largest;
    const Eigen::ArrayXd values = exact.row(f) / unit;
    const Eigen::ArrayXd misses = errors.row(f) / unit;
    const auto root_mean_square = [&](const Eigen::ArrayXd& numbers) {
      return std::sqrt(shares.dot(numbers.square().matrix()));
    };
    const double range = std::clamp(values.maxCoeff() - values.minCoeff(), least_variation, 1.0);
    const double spread = std::min(root_mean_square(values), std::max(range, least_variation));
    worst = std::max({worst, root_mean_square(misses) / (is_zero ? 1 : spread),
                      may_jump[numbers[f]] ? 0 : misses.abs().maxCoeff() / (is_zero ? 1 : range)});
  }
  return worst;
}

}  // namespace

double distance(const forward::Approximation& fields, const forward::Approximation& reference,
                const std::vector<bool>& may_jump) {
  const std::vector<patches::Piece> pieces = patches::pieces_of(reference, may_jump.size());
  const std::vector<patches::Piece> own = patches::pieces_of(fields, may_jump.size());
  double worst = 0;
  for (std::size_t p = 0; p < pieces.size(); ++p) {
    Samples samples;
    samples.add(*pieces[p].patches);
    if (own.size() == pieces.size()) samples.add(*own[p].patches);
    worst = std::max(worst, distance_on(samples, pieces[p].fields, fields, reference, may_jump));
  }
  return worst;
}

}  // namespace jetpinn::verify
