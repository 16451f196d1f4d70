#include "problem/architecture.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "geometry/landmarks.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::problem {
namespace {

constexpr int max_width = 4096;
constexpr std::size_t max_depth = 64;
constexpr std::ptrdiff_t max_weights = 20'000'000;

std::vector<int> axes_of(const FieldOptions& field, int dimension) {
  std::vector<int> axes;
  for (int axis = 0; axis < dimension; ++axis) {
    const auto is_axis = [&](Coordinate x) { return x.axis == axis; };
    if (field.depends_on.empty() ||
        std::any_of(field.depends_on.begin(), field.depends_on.end(), is_axis)) {
      axes.push_back(axis);
    }
  }
  return axes;
}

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

std::vector<int> hidden_widths(std::size_t dimension, std::size_t fields, int level) {
  if (dimension == 1) {
    if (level == 0) return {std::max(20, 4 * static_cast<int>(fields))};
    return std::vector<int>(2, 8 + 8 * level);
  }
  const int width = (fields > 1 ? 20 : 16) + 8 * level;
  return std::vector<int>(fields > 1 || level > 0 ? 3 : 2, width);
}

void validate(const NetworkOptions& network) {
  if (network.activation != Activation::tanh && network.activation != Activation::sin) {
    throw InputError("hidden layers take the activation tanh or sin");
  }
  const auto [narrowest, widest] =
      std::minmax_element(network.hidden.begin(), network.hidden.end());
  if (*narrowest < 1 || *widest > max_width || network.hidden.size() > max_depth) {
    throw InputError(fmt::format("a network has at most {} hidden layers, each 1 to {} wide",
                                 max_depth, max_width));
  }
}

}  // namespace

Model make_model(const Problem& problem, const Options& options, const std::vector<double>& start,
                 int level, std::uint64_t seed) {
  std::map<std::pair<int, std::vector<int>>, std::vector<int>> groups;
  for (int f = 0; f < static_cast<int>(problem.fields.size()); ++f) {
    const FieldOptions& field = problem.fields[f].options;
    groups[{field.network, axes_of(field, problem.domain.dimension())}].push_back(f);
  }

  Model model;
  model.fields.resize(problem.fields.size());
  std::mt19937_64 random(seed);
  for (const auto& [key, fields] : groups) {
    const auto& [number, axes] = key;
    NetworkOptions chosen = static_cast<std::size_t>(number) < options.networks.size()
                                ? options.networks[number]
                                : NetworkOptions{};
    if (chosen.hidden.empty()) chosen.hidden = hidden_widths(axes.size(), fields.size(), level);
    if (chosen.features.empty()) {
      chosen.features = coordinate_features(problem.domain, axes, options.scale);
    }
    validate(chosen);
    const network::Network& network =
        model.networks.emplace_back(chosen, static_cast<int>(fields.size()),
                                    static_cast<std::ptrdiff_t>(model.parameters.size()));
    if (network.end() > max_weights) {
      throw InputError(fmt::format("the networks have over {} weights", max_weights));
    }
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

std::vector<double> starts(const Problem& problem) {
  std::vector<double> values;
  values.reserve(problem.unknowns.size());
  for (const UnknownDeclaration& unknown : problem.unknowns) values.push_back(unknown.start);
  return values;
}

}  // namespace jetpinn::problem
