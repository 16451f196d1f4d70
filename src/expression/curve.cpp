#include "expression/curve.hpp"

#include <algorithm>
#include <cmath>

// Boost 1.74's pchip calls isnan without including or qualifying it.
using std::isnan;

#include <boost/math/interpolators/pchip.hpp>

namespace jetpinn::expression {

Curve::Curve(const Vocabulary::Input& input)
    : knots_(input.positions), before_(input.values.front()), after_(input.values.back()) {
  std::vector<double>& x = knots_;
  std::vector<double> y = input.values;
  if (input.interpolation == Interpolation::hold) {
    for (const double value : y) pieces_.push_back({value});
    x.push_back(std::nextafter(x.back(), HUGE_VAL));
    return;
  }
  if (input.interpolation == Interpolation::linear) {
    for (std::size_t i = 0; i + 1 < x.size(); ++i) {
      pieces_.push_back({y[i], (y[i + 1] - y[i]) / (x[i + 1] - x[i])});
    }
    return;
  }
  // The monotone cubic needs four samples.
  while (x.size() < 4) {
    x.insert(x.begin() + 1, (x[0] + x[1]) / 2);
    y.insert(y.begin() + 1, (y[0] + y[1]) / 2);
  }
  const boost::math::interpolators::pchip<std::vector<double>> monotone{std::vector(x),
                                                                        std::vector(y)};
  for (std::size_t i = 0; i + 1 < x.size(); ++i) {
    // Hermite's cubic through both ends, with their slopes.
    const double width = x[i + 1] - x[i];
    const double chord = (y[i + 1] - y[i]) / width;
    const double first = monotone.prime(x[i]);
    const double last = monotone.prime(x[i + 1]);
    pieces_.push_back({y[i], first, (3 * chord - 2 * first - last) / width,
                       (first + last - 2 * chord) / (width * width)});
  }
}

double Curve::operator()(double x) const {
  if (!(x >= knots_.front())) return before_;
  if (x > knots_.back()) return after_;
  const auto knot = std::upper_bound(knots_.begin(), knots_.end() - 1, x) - 1;
  const Cubic& c = pieces_[knot - knots_.begin()];
  const double distance = x - *knot;
  return c[0] + distance * (c[1] + distance * (c[2] + distance * c[3]));
}

Curve Curve::derivative() const {
  Curve slope = *this;
  for (Cubic& c : slope.pieces_) c = {c[1], 2 * c[2], 3 * c[3], 0};
  slope.before_ = slope.after_ = 0;
  return slope;
}

std::pair<double, double> Curve::extremes(double from, double to) const {
  std::pair<double, double> range = std::minmax({(*this)(from), (*this)(to)});
  for (auto knot = std::upper_bound(knots_.begin(), knots_.end() - 1, from);
       knot + 1 < knots_.end() && *knot < to; ++knot) {
    const double value = pieces_[knot - knots_.begin()][0];
    range = {std::min(range.first, value), std::max(range.second, value)};
  }
  return range;
}

std::vector<double> Curve::breaks() const {
  std::vector<double> places;
  for (std::size_t i = 0; i < knots_.size(); ++i) {
    const Cubic left = i > 0 ? pieces_[i - 1] : Cubic{before_};
    const Cubic right = i < pieces_.size() ? pieces_[i] : Cubic{after_};
    if (left != right || left != Cubic{left[0]}) places.push_back(knots_[i]);
  }
  return places;
}

}  // namespace jetpinn::expression
