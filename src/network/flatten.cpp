#include "network/flatten.hpp"

#include <algorithm>

#include "network/features.hpp"

namespace jetpinn::network {
namespace {

std::vector<Feature> features_of(const Network& network, std::size_t level) {
  if (level == network.layers.size()) return {};
  const Feature one{Feature::Function::identity, {}, 1};
  std::vector<Feature> features = level == 0 ? network.features : std::vector<Feature>();
  features.push_back(one);
  if (level + 1 == network.layers.size() && network.bypass_layer) {
    features.insert(features.end(), network.bypass.begin(), network.bypass.end());
    features.push_back(one);
  }
  return features;
}

}  // namespace

std::vector<Level> levels_of(const Network& network) {
  std::vector<Level> levels;
  int first_feature = 0;
  for (std::size_t l = 0; l <= network.layers.size(); ++l) {
    const Layer layer = l > 0 ? network.layers[l - 1] : Layer{0, 0, network.begin()};
    const auto features = static_cast<int>(features_of(network, l).size());
    levels.push_back(
        {layer.outputs, layer.outputs + features, first_feature, layer.offset - network.begin()});
    first_feature += features;
  }
  return levels;
}

FlatNetwork flatten(const Network& network, const jets::Plan& plan, const void* rule, int dimension,
                    const Upload& to) {
  const std::vector<Level> levels = levels_of(network);
  std::vector<Feature> features;
  int widest = 0;
  for (std::size_t l = 0; l < levels.size(); ++l) {
    for (const Feature& feature : features_of(network, l)) features.push_back(feature);
    widest = std::max(widest, levels[l].columns);
  }
  const FeatureJets jets(features, plan);
  constexpr int alignment = 4;
  return {static_cast<const jets::Rule*>(rule),
          upload(to, levels),
          upload(to, features),
          upload(to, jets.weights()),
          upload(to, network.outputs),
          network.activation,
          static_cast<int>(network.layers.size()),
          plan.channel_count(),
          jets.order(),
          dimension,
          (widest + alignment - 1) / alignment * alignment};
}

}  // namespace jetpinn::network
