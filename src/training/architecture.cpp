#include "training/architecture.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "geometry/landmarks.hpp"
#include "jetpinn/error.hpp"
#include "problem/terms.hpp"
#include "training/singularities.hpp"

namespace jetpinn::training {
namespace {

constexpr int max_width = 4096;
constexpr std::size_t max_depth = 64;
constexpr std::ptrdiff_t max_weights = 5'000'000;

std::vector<Feature> coordinate_features(const Domain& domain, const std::vector<int>& axes,
                                         bool scale) {
  std::vector<Feature> features;
  for (const int axis : axes) {
    const Range& range = domain.ranges[axis];
    if (range.periodic) {
      const double frequency = 2 * geometry::pi / range.length();
      features.push_back(Feature::sine(axis, frequency));
      features.push_back(Feature::sine(axis, frequency, geometry::pi / 2));
    } else {
      features.push_back(scale ? Feature::scaled(axis, range.lower, range.upper)
                               : Feature::scaled(axis, -1, 1));
    }
  }
  return features;
}

std::vector<int> hidden_widths(std::size_t dimension, std::size_t fields, int level, bool deep) {
  if (dimension == 1) {
    if (!deep) return {std::max(20, 4 * static_cast<int>(fields)) + 8 * level};
    return std::vector<int>(2, 8 + 8 * level);
  }
  const int width = (fields > 1 && dimension == 2 ? 20 : 16) + (dimension == 2 ? 8 : 6) * level;
  return std::vector<int>(dimension == 2 ? 3 : 5, width);
}

loss::Model assemble(const Problem& problem, const Options& options,
                     const std::vector<double>& start, int level, std::uint64_t seed,
                     const std::vector<geometry::Landmark>& landmarks,
                     const loss::Model* narrower = nullptr) {
  std::map<std::pair<int, std::vector<int>>, std::vector<int>> groups;
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    std::vector<int> axes;
    for (const Coordinate x : problem::coordinates_of(problem, problem.fields[f]))
      axes.push_back(x.axis);
    groups[{problem.fields[f].options.network, axes}].push_back(f);
  }

  loss::Model model;
  model.landmarks = landmarks;
  model.level = level;
  model.fields.resize(problem.fields.size());
  std::mt19937_64 random(seed);
  for (const auto& [key, fields] : groups) {
    const auto& [number, axes] = key;
    NetworkOptions chosen = static_cast<std::size_t>(number) < options.networks.size()
                                ? options.networks[number]
                                : NetworkOptions{};
    if (chosen.hidden.empty()) {
      const bool deep = narrower != nullptr
                            ? narrower->networks[model.networks.size()].layers.size() > 2
                            : level > 0 && problem.domain.is_line();
      chosen.hidden = hidden_widths(axes.size(), fields.size(), level, deep);
    }
    if (chosen.features.empty()) {
      chosen.features = coordinate_features(problem.domain, axes, options.scale);
      for (const geometry::Landmark& landmark : landmarks) {
        const auto is_used = [&own = axes](int axis) {
          return std::count(own.begin(), own.end(), axis) > 0;
        };
        if (!is_used(landmark.axes[0]) || !is_used(landmark.axes[1])) continue;
        const MultiIndex orders = problem::highest_orders(problem);
        add_features(landmark,
                     fields.size() > 1 || orders[landmark.axes[0]] != orders[landmark.axes[1]],
                     chosen);
      }
    }
    validate(chosen);
    const network::Network& network =
        model.networks.emplace_back(chosen, static_cast<int>(fields.size()),
                                    static_cast<std::ptrdiff_t>(model.parameters.size()));
    model.parameters.resize(network.end());
    network.initialize(chosen.initialization, random, model.parameters.data());
    for (int output = 0; output < static_cast<int>(fields.size()); ++output) {
      const int field = fields[output];
      model.fields[field] = {static_cast<int>(model.networks.size()) - 1, output};
      if (problem.fields[field].options.positive && chosen.output == Activation::identity) {
        model.map(field).activation = Activation::exp;
      }
    }
  }
  for (std::size_t k = 0; k < start.size(); ++k) {
    const double scale = options.scale && start[k] != 0 ? std::abs(start[k]) : 1;
    model.unknowns.push_back({problem.unknowns[k].bounds, scale});
  }
  model.parameters.resize(model.weight_count() + start.size());
  model.set_unknowns(start);
  return model;
}

}  // namespace

void validate(const NetworkOptions& network) {
  if (network.activation != Activation::tanh && network.activation != Activation::sin) {
    throw InputError("hidden layers take the activation tanh or sin");
  }
  double weights = 0;
  int previous = 1;
  bool fits = network.hidden.size() <= max_depth;
  for (const int width : network.hidden) {
    fits = fits && width >= 1 && width <= max_width;
    weights += static_cast<double>(std::exchange(previous, width)) * width;
  }
  if (!fits || weights > max_weights) {
    throw InputError(
        fmt::format("a network has at most {} hidden layers, each 1 to {} wide, and {} weights",
                    max_depth, max_width, max_weights));
  }
}

loss::Model make_model(const Problem& problem, const Options& options,
                       const std::vector<double>& start, int level, std::uint64_t seed) {
  loss::Model plain = assemble(problem, options, start, level, seed, {});
  if (!options.scale || problem.domain.is_line()) return plain;
  return assemble(problem, options, start, level, seed, find_singularities(problem, plain));
}

loss::Model widened(const Problem& problem, const Options& options, const loss::Model& model,
                    int level, std::uint64_t seed) {
  loss::Model wider =
      assemble(problem, options, model.unknown_values(), level, seed, model.landmarks, &model);
  for (std::size_t n = 0; n < model.networks.size(); ++n) {
    wider.networks[n].inherit(model.networks[n], model.parameters.data(), wider.parameters.data());
  }
  wider.fields = model.fields;
  wider.unknowns = model.unknowns;
  wider.smoothing = model.smoothing;
  wider.set_unknowns(model.unknown_values());
  return wider;
}

void add_boundary_layers(const Problem& problem, const Options& options, loss::Model& model) {
  if (!model.landmarks.empty() && model.landmarks.back().kind == geometry::Landmark::Kind::layer)
    return;
  const std::vector<geometry::Landmark> layers = find_layers(problem, model);
  if (layers.empty()) return;
  model.landmarks.insert(model.landmarks.end(), layers.begin(), layers.end());
  model = widened(problem, options, model, model.level, options.seed);
}

}  // namespace jetpinn::training
