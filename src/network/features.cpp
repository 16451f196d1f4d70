#include "network/features.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "simd/batch.hpp"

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

using simd::Batch;
using simd::lanes;

FeatureJets::FeatureJets(std::vector<Feature> features, const jets::Plan& plan)
    : features_(std::move(features)), channels_(plan.channel_count()) {
  for (const Feature& feature : features_) {
    for (int channel = 0; channel < channels_; ++channel) {
      OrderWeights& weights = weights_.emplace_back();
      for (const Partial& part : plan.derivative(channel)) {
        std::complex<double> weight = feature.factor * part.weight;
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
    std::array<Batch<double>, max_coordinates> x;
    std::array<double, width> values{};
    for (int axis = 0; axis < dimension; ++axis) {
      for (int lane = 0; lane < used; ++lane)
        values[lane] = points[(first + lane) * dimension + axis];
      x[axis] = Batch<double>::load_unaligned(values.data());
    }
    const OrderWeights* weights = weights_.data();
    Real* column = rows;
    for (const Feature& feature : features_) {
      const FeatureSeries<Batch<double>> series(feature, x.data(), dimension, order_);
      for (int channel = 0; channel < channels_; ++channel) {
        series.channel(channel, *weights++).store_unaligned(values.data());
        for (int lane = 0; lane < used; ++lane) {
          column[lane * point_stride + channel * stride] = static_cast<Real>(values[lane]);
        }
      }
      ++column;
    }
  }
}

template void FeatureJets::evaluate(const double*, int, int, float*, int) const;
template void FeatureJets::evaluate(const double*, int, int, double*, int) const;

}  // namespace network
}  // namespace jetpinn
