#include "shapes.hpp"

#include <array>
#include <cmath>

#include "jetpinn/functor.hpp"

namespace jetpinn::benchmarks {
namespace {

Formula residual(const std::string& kind) {
  const Coordinate x{0};
  const Coordinate y{1};
  const Field u{0};
  const Field v{1};
  const Field w{2};
  if (kind == "beam") return formula([](auto u4, double at) { return u4 + at; }, u.d(x, 4), x);
  if (kind == "tank") {
    return formula([](auto rate, auto h) { return rate + sqrt((h.a > 0 ? h : 0.0 * h) + 1e-8); },
                   u.d(x), u);
  }
  if (kind == "sir") {
    const auto epidemic = [](auto ds, auto di, auto dr, auto s, auto i) {
      return std::array{ds + 0.3 * s * i, di - 0.3 * s * i + 0.1 * i, dr - 0.1 * i};
    };
    return formula(epidemic, u.d(x), v.d(x), w.d(x), u, v);
  }
  if (kind == "plate") return laplacian(u, {x, y});
  if (kind == "twist") return formula([](auto a, auto b) { return a + b; }, u.d(x).d(y), u);
  const auto flow = [](auto a, auto b, auto ax, auto ay, auto bx, auto by, auto px, auto py,
                       auto lap_a, auto lap_b) {
    return std::array{a * ax + b * ay + px - 0.01 * lap_a, a * bx + b * by + py - 0.01 * lap_b,
                      ax + by};
  };
  return formula(flow, u, v, u.d(x), u.d(y), v.d(x), v.d(y), w.d(x), w.d(y), laplacian(u, {x, y}),
                 laplacian(v, {x, y}));
}

}  // namespace

std::vector<StepShape> step_shapes() {
  return {{"beam", {1, 32, 32, 32, 32, 1}, 25},
          {"tank", {1, 32, 32, 32, 32, 1}, 100},
          {"sir", {1, 64, 64, 64, 3}, 200},
          {"plate", {2, 256, 256, 256, 256, 1}, 10000},
          {"cylinder", {2, 256, 256, 256, 256, 3}, 19692},
          {"beam-4096", {1, 32, 32, 32, 32, 1}, 4096},
          {"plate-32", {2, 32, 32, 32, 32, 1}, 10000},
          {"cylinder-64", {2, 64, 64, 64, 64, 3}, 19692},
          {"plate-20", {2, 20, 20, 20, 1}, 2500},
          {"cylinder-50", {2, 50, 50, 50, 50, 50, 50, 3}, 3000},
          {"sir-100", {1, 100, 100, 100, 3}, 1000},
          {"beam-100", {1, 100, 100, 1}, 300},
          {"twist-50", {2, 50, 50, 50, 1}, 5000},
          {"plate-sin", {2, 100, 100, 100, 1}, 5000, Activation::sin}};
}

Problem declarations(const std::vector<int>& layers) {
  Problem result;
  for (int axis = 0; axis < layers.front(); ++axis)
    result.coordinate("x" + std::to_string(axis), 0, 1);
  for (int field = 0; field < layers.back(); ++field) result.field("u" + std::to_string(field));
  return result;
}

Problem StepShape::problem() const {
  Problem result = declarations(layers);
  result.equation(name, residual(name.substr(0, name.find('-')))).region =
      at(peer_points(layers.front(), points));
  return result;
}

Options StepShape::options(Precision precision) const {
  Options result;
  result.scale = false;
  result.precision = precision;
  result.placement.device = Device::host;
  result.networks = {{{layers.begin() + 1, layers.end() - 1}, activation}};
  return result;
}

std::vector<double> peer_weights(const std::vector<int>& layers) {
  std::vector<double> weights;
  for (int layer = 0; layer + 1 < static_cast<int>(layers.size()); ++layer) {
    const int inputs = layers[layer];
    const int outputs = layers[layer + 1];
    for (int i = 0; i < inputs; ++i) {
      for (int j = 0; j < outputs; ++j) {
        weights.push_back(2 / std::sqrt(inputs + outputs) *
                          std::sin(layer + 0.7 * (i + 1) * (j + 2)));
      }
    }
    for (int j = 0; j < outputs; ++j) weights.push_back(0.1 * std::cos(layer + j));
  }
  return weights;
}

Points peer_points(int dimension, int count) {
  constexpr std::array primes{2.0, 3.0, 5.0, 7.0};
  Points points(dimension, {});
  for (int i = 1; i <= count; ++i) {
    for (int axis = 0; axis < dimension; ++axis) {
      points.coordinates.push_back(std::fmod(i * std::sqrt(primes.at(axis)), 1.0));
    }
  }
  return points;
}

}  // namespace jetpinn::benchmarks
