#include "network/features.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "network/simd.hpp"

namespace jetpinn {

Feature Feature::scaled(int axis, double lower, double upper) {
  Feature feature;
  feature.gradient.at(axis) = 2 / (upper - lower);
  feature.shift = -(upper + lower) / (upper - lower);
  return feature;
}

Feature Feature::sine(int axis, double frequency, double phase) {
  Feature feature{Function::exp, {}, {0, phase}, {0, -1}};
  feature.gradient.at(axis) = {0, frequency};
  return feature;
}

namespace network {
namespace {

using Complex = std::complex<double>;
using Reals = Batch<double>;
using Complexes = xsimd::batch<Complex>;

/// f and its derivatives up to `order`, at one point for each lane.
std::array<Complexes, max_order + 1> derivatives(const Feature& feature, const Complexes& w,
                                                 int order) {
  std::array<Complexes, max_order + 1> f;
  if (feature.function == Feature::Function::exp) {
    f.fill(xsimd::all(w.imag() == 0) ? Complexes(xsimd::exp(w.real())) : xsimd::exp(w));
    return f;
  }
  // At the singular point itself there is no limit to give, so the feature is 0.
  const Reals squared = xsimd::norm(w);
  const auto regular = squared > 1e-24;
  const auto masked = [&](const Reals& part) { return xsimd::select(regular, part, Reals(0.0)); };
  const Reals inverse = masked(1.0 / squared);
  const Complexes reciprocal(w.real() * inverse, -w.imag() * inverse);
  const bool is_log = feature.function == Feature::Function::log;
  const double exponent = is_log ? 0 : feature.exponent;
  f[0] = reciprocal;
  if (exponent != -1) {
    // Each part of a logarithm costs as much as the rest of the feature.
    const Reals log = is_log && feature.factor.real() == 0 ? Reals(0.0) : xsimd::log(squared) * 0.5;
    const Reals angle =
        is_log && feature.factor.imag() == 0 ? Reals(0.0) : xsimd::atan2(w.imag(), w.real());
    f[0] = is_log ? Complexes(log, angle) : xsimd::exp(Complexes(exponent * log, exponent * angle));
    f[0] = Complexes(masked(f[0].real()), masked(f[0].imag()));
  }
  for (int k = 0; k < order; ++k)
    f[k + 1] = is_log && k == 0 ? reciprocal : f[k] * reciprocal * Complexes(Reals(exponent - k));
  return f;
}

}  // namespace

FeatureJets::FeatureJets(std::vector<Feature> features, const jets::Plan& plan)
    : features_(std::move(features)), channels_(plan.channel_count()) {
  for (const Feature& feature : features_) {
    for (int channel = 0; channel < channels_; ++channel) {
      OrderWeights& weights = weights_.emplace_back();
      for (const Partial& part : plan.derivative(channel)) {
        Complex weight = feature.factor * part.weight;
        for (int axis = 0; axis < max_coordinates; ++axis) {
          for (int i = 0; i < part.orders[axis]; ++i) weight *= feature.gradient[axis];
        }
        weights[total_order(part.orders)] += weight;
        order_ = std::max(order_, total_order(part.orders));
      }
    }
  }
}

template <class Real>
void FeatureJets::evaluate(const double* points, int count, int dimension, Real* rows,
                           int stride) const {
  constexpr int width = lanes<double>;
  const std::ptrdiff_t point_stride = std::ptrdiff_t{channels_} * stride;
  for (int first = 0; first < count; first += width, rows += width * point_stride) {
    const int used = std::min(width, count - first);
    std::array<std::array<double, width>, max_coordinates> x{};
    for (int lane = 0; lane < used; ++lane) {
      for (int axis = 0; axis < dimension; ++axis)
        x[axis][lane] = points[(first + lane) * dimension + axis];
    }
    const OrderWeights* weights = weights_.data();
    Real* column = rows;
    for (const Feature& feature : features_) {
      Reals real(feature.shift.real());
      Reals imaginary(feature.shift.imag());
      for (int axis = 0; axis < dimension; ++axis) {
        real += feature.gradient[axis].real() * Reals::load_unaligned(x[axis].data());
        imaginary += feature.gradient[axis].imag() * Reals::load_unaligned(x[axis].data());
      }
      const bool linear = feature.function == Feature::Function::identity;
      std::array<Complexes, max_order + 1> f;
      if (linear) {
        f[0] = Complexes(real, imaginary);
        f[1] = Complexes(Reals(1.0));
      } else {
        f = derivatives(feature, {real, imaginary}, order_);
      }
      for (std::ptrdiff_t channel = 0; channel < channels_; ++channel, ++weights) {
        Reals sum(0.0);
        for (int k = channel == 0 ? 0 : 1; k <= (channel == 0 ? 0 : linear ? 1 : order_); ++k) {
          sum += (*weights)[k].real() * f[k].real() - (*weights)[k].imag() * f[k].imag();
        }
        std::array<double, width> values{};
        sum.store_unaligned(values.data());
        for (int lane = 0; lane < used; ++lane)
          column[lane * point_stride + channel * stride] = static_cast<Real>(values[lane]);
      }
      ++column;
    }
  }
}

template void FeatureJets::evaluate(const double*, int, int, float*, int) const;
template void FeatureJets::evaluate(const double*, int, int, double*, int) const;

}  // namespace network
}  // namespace jetpinn
