#include "network/tile_pass.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "jetpinn/detail/taylor.hpp"
#include "network/features.hpp"
#include "network/forward_mode.hpp"
#include "network/layer_rules.hpp"
#include "simd/batch.hpp"
#include "simd/tile_product.hpp"

namespace jetpinn::network {
namespace {

using simd::Batch;
using simd::lanes;
using simd::PaddedMatrix;
using simd::Rows;

/// Enough to repay streaming wide weights through the cache, and few enough to stay in it.
constexpr int tile_rows = 128;

template <class Real>
struct LayerBuffers {
  PaddedMatrix<Real> weights;  // the last row holds the biases, as in `gradient`
  PaddedMatrix<Real> transposed;
  PaddedMatrix<Real> gradient;
  PaddedMatrix<Real> inputs;
  PaddedMatrix<Real> slopes;
  PaddedMatrix<Real> adjoints;

  explicit LayerBuffers(const Layer& layer)
      : weights(layer.inputs + 1, layer.outputs),
        transposed(layer.outputs, layer.inputs),
        gradient(layer.inputs + 1, layer.outputs),
        inputs(tile_rows, layer.inputs),
        slopes(tile_rows, layer.outputs),
        adjoints(tile_rows, layer.outputs) {}
};

template <class Real>
class SimdTilePass final : public TilePass {
 public:
  SimdTilePass(const Network& network, const std::vector<jets::Plan>& plans, GradientMode mode)
      : network_(network),
        layers_(network.layers),
        last_(static_cast<int>(network.layers.size()) - 1) {
    if (network.bypass_layer) layers_.push_back(*network.bypass_layer);
    for (const Layer& layer : layers_) buffers_.emplace_back(layer);
    const bool linear =
        std::all_of(network.outputs.begin(), network.outputs.end(),
                    [](OutputMap map) { return map.activation == Activation::identity; });
    for (const jets::Plan& plan : plans) {
      plans_.push_back({&plan.rule(), FeatureJets(network.features, plan),
                        FeatureJets(network.bypass, plan), LayerRules<Real>::select(plan.rule()),
                        linear ? plan.sole_wanted() : std::nullopt});
    }
    output_slopes_.resize(tile_rows * network.outputs.size());
    if (mode == GradientMode::forward) forward_mode_.emplace(network);
  }

  void load(const double* parameters, bool differentiate) override {
    for (int l = 0; l < layer_count(); ++l) {
      const Layer& layer = layers_[l];
      LayerBuffers<Real>& buffer = buffers_[l];
      const double* source = parameters + layer.offset;
      for (int i = 0; i <= layer.inputs; ++i, source += layer.outputs) {
        Real* row = buffer.weights.row(i);
        for (int j = 0; j < layer.outputs; ++j) row[j] = static_cast<Real>(source[j]);
      }
      if (differentiate && l > 0) transpose(buffer.weights, layer, buffer.transposed);
    }
    if (differentiate && forward_mode_) forward_mode_->load(parameters);
    has_gradient_ = false;
  }

  void forward(int plan, const double* points, int count, int dimension, double* jets) override {
    plan_ = &plans_[plan];
    points_ = count;
    PaddedMatrix<Real>& features = buffers_[0].inputs;
    plan_->features.evaluate(points, count, dimension, features.row(0), features.stride());
    for (int l = 0; l <= last_; ++l) {
      LayerBuffers<Real>& buffer = buffers_[l];
      const int inputs = layers_[l].inputs;
      multiply(buffer.inputs, buffer.weights, live_rows(l, 0, count), inputs, buffer.slopes);
      if (l == last_) break;
      plan_->rules.activate(*plan_->rule, network_.activation, shape(l), buffer.weights.row(inputs),
                            buffers_[l + 1].inputs.row(0), buffer.slopes.row(0));
    }
    if (has_bypass()) {
      LayerBuffers<Real>& bypass = buffers_.back();
      plan_->bypass.evaluate(points, count, dimension, bypass.inputs.row(0),
                             bypass.inputs.stride());
      multiply(bypass.inputs, bypass.weights, live_rows(last_, 0, count), layers_.back().inputs,
               buffers_[last_].slopes, true);
    }
    map_outputs(jets);
  }

  void backward(const double* adjoints) override {
    for_each_layer_backwards(adjoints, [&](int l) { differentiate(l, 0, points_, has_gradient_); });
    has_gradient_ = true;
  }

  void add_gradient_to(double* gradient) const override {
    for (int l = 0; has_gradient_ && l < layer_count(); ++l) add_layer_gradient(l, gradient);
  }

  void backward_by_point(const double* adjoints, double* rows, std::ptrdiff_t stride) override {
    for_each_layer_backwards(adjoints, [&](int l) {
      for (int point = 0; point < points_; ++point) {
        differentiate(l, point, 1, false);
        add_layer_gradient(l, rows + point * stride);
      }
    });
  }

 private:
  struct CompiledPlan {
    const jets::Rule* rule;
    FeatureJets features;
    FeatureJets bypass;
    LayerRules<Real> rules;
    /// If set, the last layer leaves out the other channels.
    std::optional<int> sole_output;
  };
  using ScalarJet = std::array<double, jets::max_channels>;

  [[nodiscard]] int layer_count() const { return static_cast<int>(layers_.size()); }
  [[nodiscard]] bool has_bypass() const { return layer_count() > last_ + 1; }
  [[nodiscard]] int channels() const { return plan_->rule->channel_count(); }
  [[nodiscard]] int rows() const { return points_ * channels(); }
  [[nodiscard]] TileShape shape(int l) const {
    return {points_, buffers_[l].slopes.batches(), buffers_[l].slopes.stride()};
  }

  [[nodiscard]] Rows live_rows(int l, int first_point, int count) const {
    const int first = first_point * channels();
    if (l < last_ || !plan_->sole_output) return {first, count * channels()};
    return {first + plan_->sole_output.value_or(0), count, channels()};
  }

  static void transpose(const PaddedMatrix<Real>& from, const Layer& layer,
                        PaddedMatrix<Real>& to) {
    for (int j = 0; j < layer.outputs; ++j) {
      Real* row = to.row(j);
      for (int i = 0; i < layer.inputs; ++i) row[i] = from.row(i)[j];
    }
  }

  void map_outputs(double* jets) {
    const LayerBuffers<Real>& buffer = buffers_[last_];
    const Layer& layer = layers_[last_];
    const int count = channels();
    for (int output = 0; output < layer.outputs; ++output) {
      const OutputMap map = network_.outputs[output];
      double offset = map.offset;
      for (int l = last_; l < layer_count(); ++l) {
        offset += map.scale * buffers_[l].weights.row(layers_[l].inputs)[output];
      }
      const auto at = [&](int row) -> double& { return jets[row * layer.outputs + output]; };
      for (int row = 0; row < rows(); ++row) at(row) = map.scale * buffer.slopes.row(row)[output];
      for (int row = 0; row < rows(); row += count) at(row) += offset;
      for (int row = 0; map.activation != Activation::identity && row < rows(); row += count) {
        ScalarJet z;
        ScalarJet value;
        z[0] = at(row);
        for (int c = 1; c < count; ++c) z[c] = at(row + c);
        jets::activate<double>(*plan_->rule, map.activation, z.data(), value.data(),
                               &output_slopes_[output * rows() + row]);
        for (int c = 0; c < count; ++c) at(row + c) = value[c];
      }
    }
  }

  void pull_back_outputs(const double* adjoints) {
    PaddedMatrix<Real>& result = buffers_[last_].adjoints;
    const int outputs = layers_[last_].outputs;
    const int count = channels();
    for (int output = 0; output < outputs; ++output) {
      const OutputMap map = network_.outputs[output];
      const auto at = [&](int row) { return map.scale * adjoints[row * outputs + output]; };
      if (map.activation == Activation::identity) {
        for (int row = 0; row < rows(); ++row) result.row(row)[output] = static_cast<Real>(at(row));
        continue;
      }
      for (int row = 0; row < rows(); row += count) {
        ScalarJet adjoint;
        ScalarJet pulled;
        adjoint[0] = at(row);
        for (int c = 1; c < count; ++c) adjoint[c] = at(row + c);
        jets::multiply_transposed<double>(*plan_->rule, &output_slopes_[output * rows() + row],
                                          adjoint.data(), pulled.data());
        for (int c = 0; c < count; ++c) result.row(row + c)[output] = static_cast<Real>(pulled[c]);
      }
    }
  }

  /// Calls `visit(l)` when layer l's adjoints are ready.
  template <class Visit>
  void for_each_layer_backwards(const double* adjoints, Visit visit) {
    pull_back_outputs(adjoints);
    for (int l = last_; l < layer_count(); ++l) visit(l);
    for (int l = last_ - 1; l >= 0; --l) {
      LayerBuffers<Real>& buffer = buffers_[l];
      if (forward_mode_) {
        forward_mode_->adjoints(*plan_->rule, l, points_, buffer.inputs, buffers_[last_].adjoints,
                                buffer.adjoints);
      } else {
        const LayerBuffers<Real>& next = buffers_[l + 1];
        multiply(next.adjoints, next.transposed, {0, rows()}, layers_[l + 1].outputs,
                 buffer.adjoints);
        plan_->rules.pull_back(*plan_->rule, shape(l), buffer.slopes.row(0),
                               buffer.adjoints.row(0));
      }
      visit(l);
    }
  }

  /// The layer's gradient from `count` points: inputsᵀ·adjoints, and for the biases the sum of the
  /// value channel's adjoints.
  void differentiate(int l, int first_point, int count, bool accumulate) {
    LayerBuffers<Real>& buffer = buffers_[l];
    const int inputs = layers_[l].inputs;
    const PaddedMatrix<Real>& adjoints = buffers_[std::min(l, last_)].adjoints;
    multiply_transposed(buffer.inputs, adjoints, live_rows(l, first_point, count), inputs,
                        accumulate, buffer.gradient);
    Real* biases = buffer.gradient.row(inputs);
    const std::ptrdiff_t step = std::ptrdiff_t{channels()} * adjoints.stride();
    for (int column = 0; column < buffer.gradient.batches() * lanes<Real>; column += lanes<Real>) {
      auto sum = accumulate ? Batch<Real>::load_aligned(biases + column) : Batch<Real>(Real(0));
      const Real* values = adjoints.row(first_point * channels()) + column;
      for (int point = 0; point < count; ++point)
        sum += Batch<Real>::load_aligned(values + point * step);
      sum.store_aligned(biases + column);
    }
  }

  void add_layer_gradient(int l, double* flat) const {
    const Layer& layer = layers_[l];
    double* target = flat + layer.offset;
    for (int i = 0; i <= layer.inputs; ++i, target += layer.outputs) {
      const Real* source = buffers_[l].gradient.row(i);
      for (int j = 0; j < layer.outputs; ++j) target[j] += source[j];
    }
  }

  const Network& network_;
  /// The network's layers up to `last_`, then its bypass.
  std::vector<Layer> layers_;
  int last_;
  std::vector<LayerBuffers<Real>> buffers_;
  std::vector<CompiledPlan> plans_;
  std::vector<double> output_slopes_;
  std::optional<ForwardMode<Real>> forward_mode_;
  const CompiledPlan* plan_ = nullptr;
  int points_ = 0;
  bool has_gradient_ = false;
};

}  // namespace

std::unique_ptr<TilePass> TilePass::create(const Network& network,
                                           const std::vector<jets::Plan>& plans,
                                           KernelOptions options) {
  if (options.single_precision) {
    return std::make_unique<SimdTilePass<float>>(network, plans, options.gradient);
  }
  return std::make_unique<SimdTilePass<double>>(network, plans, options.gradient);
}

int TilePass::capacity(const jets::Plan& plan) {
  return tile_rows / plan.channel_count();
}

}  // namespace jetpinn::network
