#include "network/features.hpp"

#include <cstddef>
#include <utility>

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

std::array<Complex, max_order + 1> derivatives(const Feature& feature, Complex w) {
  if (feature.function == Feature::Function::exp) {
    const Complex e = std::exp(w);
    return {e, e, e, e, e};
  }
  // At the singular point itself there is no limit to give.
  if (std::norm(w) < 1e-24) return {};
  const Complex r = std::conj(w) / std::norm(w);
  std::array<Complex, max_order + 1> f{};
  const bool is_log = feature.function == Feature::Function::log;
  const double exponent = is_log ? 0 : feature.exponent;
  if (is_log) {
    // Each part costs as much as the rest of the feature, and most features need only one.
    f[0] = {feature.factor.real() != 0 ? std::log(std::norm(w)) / 2 : 0,
            feature.factor.imag() != 0 ? std::arg(w) : 0};
  } else {
    f[0] = exponent == -1 ? r : std::pow(w, exponent);
  }
  f[1] = is_log ? r : exponent * f[0] * r;
  for (int k = 1; k < max_order; ++k) f[k + 1] = (exponent - k) * f[k] * r;
  return f;
}

double real_part_of_product(Complex a, Complex b) {
  return a.real() * b.real() - a.imag() * b.imag();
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
      }
    }
  }
}

template <class Real>
void FeatureJets::evaluate(const double* points, int count, int dimension, Real* rows,
                           int stride) const {
  for (std::size_t index = 0; index < features_.size(); ++index) {
    const Feature& feature = features_[index];
    const OrderWeights* weights = &weights_[index * channels_];
    Real* entry = rows + index;
    const bool linear = feature.function == Feature::Function::identity;
    const std::ptrdiff_t point_stride = std::ptrdiff_t{channels_} * stride;
    for (std::ptrdiff_t channel = 1; linear && channel < channels_; ++channel) {
      const auto slope = static_cast<Real>(weights[channel][1].real());
      for (int point = 0; point < count; ++point)
        entry[point * point_stride + channel * stride] = slope;
    }
    for (int point = 0; point < count; ++point, entry += point_stride) {
      Complex w = feature.shift;
      for (int axis = 0; axis < dimension; ++axis) {
        w += feature.gradient[axis] * points[point * dimension + axis];
      }
      if (linear) {
        *entry = static_cast<Real>(real_part_of_product(weights[0][0], w));
        continue;
      }
      const auto f = derivatives(feature, w);
      for (std::ptrdiff_t channel = 0; channel < channels_; ++channel) {
        double sum = 0;
        for (int k = 0; k <= max_order; ++k) sum += real_part_of_product(weights[channel][k], f[k]);
        entry[channel * stride] = static_cast<Real>(sum);
      }
    }
  }
}

template void FeatureJets::evaluate(const double*, int, int, float*, int) const;
template void FeatureJets::evaluate(const double*, int, int, double*, int) const;

}  // namespace network
}  // namespace jetpinn
