#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <random>

#include <boost/math/differentiation/autodiff.hpp>

#include "jetpinn/jetpinn.hpp"
#include "simd/tanh.hpp"
#include "testing.hpp"

using namespace jetpinn;

namespace {

/// A polynomial in four variables, cut off above total degree four, multiplied term by term. It
/// shares nothing with the engine's chain-rule tables.
struct Series {
  std::map<MultiIndex, long double> terms;

  void add(const Series& other, long double factor) {
    for (const auto& [index, value] : other.terms) terms[index] += factor * value;
  }
  [[nodiscard]] Series times(const Series& other) const {
    Series product;
    for (const auto& [a, x] : terms) {
      for (const auto& [b, y] : other.terms) {
        const MultiIndex sum{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]};
        if (total_order(sum) <= max_order) product.terms[sum] += x * y;
      }
    }
    return product;
  }
  /// Boost's automatic differentiation supplies the activation's own Taylor coefficients.
  [[nodiscard]] Series apply(Activation activation) const {
    Series rest = *this;
    const auto z = boost::math::differentiation::make_fvar<long double, max_order>(
        std::exchange(rest.terms[{}], 0));
    auto f = z;
    if (activation == Activation::tanh) f = tanh(z);
    if (activation == Activation::sin) f = sin(z);
    if (activation == Activation::sigmoid) f = 1 / (1 + exp(-z));
    if (activation == Activation::exp) f = exp(z);
    Series sum;
    Series power{{{{}, 1}}};
    for (int k = 0; k <= max_order; ++k, power = power.times(rest)) sum.add(power, f.at(k));
    return sum;
  }
  [[nodiscard]] double derivative(const MultiIndex& index) const {
    long double value = terms.count(index) > 0 ? terms.at(index) : 0;
    for (const int order : index) value *= std::tgamma(order + 1);
    return static_cast<double>(value);
  }
};

std::vector<Series> reference(const Problem& problem, const NetworkOptions& network,
                              const double* weights, const double* point) {
  std::vector<Series> layer;
  for (int axis = 0; axis < problem.domain.dimension(); ++axis) {
    MultiIndex along{};
    along[axis] = 1;
    layer.push_back({{{{}, point[axis]}, {along, 1}}});
  }
  std::vector<int> widths = network.hidden;
  widths.push_back(static_cast<int>(problem.fields.size()));
  for (const int& width : widths) {
    std::vector<Series> next(width);
    layer.push_back({{{{}, 1}}});
    for (const Series& input : layer) {
      for (Series& neuron : next) neuron.add(input, *weights++);
    }
    for (Series& neuron : next)
      neuron = neuron.apply(&width == &widths.back() ? network.output : network.activation);
    layer = next;
  }
  return layer;
}

std::vector<MultiIndex> all_indices(int dimension) {
  std::vector<MultiIndex> indices;
  for (int code = 0; code < std::pow(5, dimension); ++code) {
    const MultiIndex index{code % 5, code / 5 % 5, code / 25 % 5, code / 125};
    if (total_order(index) <= max_order) indices.push_back(index);
  }
  return indices;
}

struct Fixture {
  Problem problem;
  Options options;
  std::vector<double> weights;
  Solution solution;

  Fixture(int dimension, const NetworkOptions& network, int outputs = 2) {
    for (int axis = 0; axis < dimension; ++axis)
      problem.coordinate("x" + std::to_string(axis), -1, 1);
    for (int field = 0; field < outputs; ++field) problem.field("u" + std::to_string(field));
    problem.equation("any", Field{0});
    options.scale = false;
    options.networks = {network};
    const TrainingLoss loss(problem, options);
    weights = loss.initial_parameters();
    std::mt19937_64 random(dimension);
    for (double& weight : weights) weight = std::uniform_real_distribution(-0.6, 0.6)(random);
    solution = loss.solution(weights);
  }
};

}  // namespace

TEST_CASE("every partial matches polynomial arithmetic, alone and with all others", "[jets]") {
  const int dimension = GENERATE(1, 2, 3, 4);
  const auto [activation, output] = GENERATE(std::pair(Activation::tanh, Activation::identity),
                                             std::pair(Activation::sin, Activation::exp),
                                             std::pair(Activation::tanh, Activation::sigmoid));
  const NetworkOptions network{{19, 7}, activation, output};
  const Fixture fixture(dimension, network);
  const Points points = sample(fixture.problem.domain, {}, dimension > 2 ? 5 : 131, Layout::random);
  std::vector<Series> truth;
  truth.reserve(points.size());
  for (std::ptrdiff_t p = 0; p < points.size(); ++p) {
    truth.push_back(reference(fixture.problem, network, fixture.weights.data(), points[p])[1]);
  }
  const std::vector<MultiIndex> indices = all_indices(dimension);
  std::vector<Formula> all;
  all.reserve(indices.size());
  for (const MultiIndex& index : indices) all.emplace_back(Field{1, {{index}}});
  const std::vector<double> together = fixture.solution.evaluate(Formula(all), points);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::vector<double> alone = fixture.solution.evaluate(all[i], points);
    double size = 0;
    for (const Series& series : truth)
      size = std::max(size, std::abs(series.derivative(indices[i])));
    for (std::size_t p = 0; p < truth.size(); ++p) {
      REQUIRE(alone[p] == within(truth[p].derivative(indices[i]), 1e-12 * size));
      REQUIRE(together[p * indices.size() + i] ==
              within(truth[p].derivative(indices[i]), 1e-12 * size));
    }
  }
}

TEST_CASE("a sum in one channel equals the sum of its parts", "[jets]") {
  const Fixture fixture(3, {{33, 5}});
  const Points points = sample(fixture.problem.domain, {}, 37, Layout::random);
  const Coordinate x{0};
  const Coordinate y{1};
  const Coordinate t{2};
  const Field u{0};
  for (const Field& sum : {laplacian(u, {x, y}), laplacian(u, {y, t}), laplacian(u, {x, y, t}),
                           laplacian(laplacian(u, {x, y}), {x, y}),
                           u.d(t) - 0.3 * laplacian(u, {x, y}), -2.0 * u.d(x).d(y, 2)}) {
    std::vector<double> expected(points.size());
    for (const Partial& part : sum.derivative) {
      const std::vector<double> values =
          fixture.solution.evaluate(Field{0, {{part.orders}}}, points);
      for (std::size_t p = 0; p < values.size(); ++p) expected[p] += part.weight * values[p];
    }
    const std::vector<double> values = fixture.solution.evaluate({sum, u.d(t)}, points);
    for (std::size_t p = 0; p < expected.size(); ++p)
      REQUIRE(values[2 * p] == within(expected[p], 1e-12));
  }
}

TEST_CASE("one tanh neuron has the derivatives of the closed form", "[jets]") {
  const Fixture fixture(1, {{1}}, 1);
  const std::vector<double>& w = fixture.weights;
  const double t = std::tanh(0.7 * w[0] + w[1]);
  const double s = 1 - t * t;
  const std::array expected{s, -2 * t * s, s * (6 * t * t - 2), 8 * t * s * (2 - 3 * t * t)};
  for (int order = 1; order <= max_order; ++order) {
    CHECK(fixture.solution.evaluate(Field{0}.d({0}, order), {0.7})[0] ==
          near(w[2] * std::pow(w[0], order) * expected[order - 1], 1e-12));
  }
}

TEST_CASE("features have the derivatives of their closed forms", "[jets]") {
  using Function = Feature::Function;
  const Feature feature =
      GENERATE(Feature::sine(1, 3, 0.4), Feature::scaled(0, 2, 7), Feature{Function::exp, {-2.0}},
               Feature{Function::log, {1.0, {0, 1}}, {2, 0.5}, {0.5, -1}},
               Feature{Function::power, {1.0, {0, 1}}, {2, 0.5}, {0, -1}, -1},
               Feature{Function::power, {1.0, {0, 1}}, {2, 0.5}, 1, 2.0 / 3});
  Fixture fixture(
      2, {{3}, Activation::tanh, Activation::identity, Initialization::spread, {}, {feature}}, 1);
  std::fill(fixture.weights.begin(), fixture.weights.end(), 0.0);
  fixture.weights[fixture.weights.size() - 2] = 1;
  const Solution solution =
      TrainingLoss(fixture.problem, fixture.options).solution(fixture.weights);
  const std::array x{0.3, -0.6};
  const Points at(2, {x[0], x[1]});
  const std::complex<double> w =
      feature.shift + feature.gradient[0] * x[0] + feature.gradient[1] * x[1];
  const std::array values{w, std::exp(w), std::log(w), std::pow(w, feature.exponent)};
  CHECK(solution.evaluate(Field{0}, at)[0] ==
        near((feature.factor * values.at(static_cast<int>(feature.function))).real(), 1e-13));
  for (const MultiIndex& index : all_indices(2)) {
    for (int axis = 0; axis < 2 && total_order(index) < max_order; ++axis) {
      constexpr double h = 1e-5;
      Points pair(2, {x[0], x[1], x[0], x[1]});
      pair.coordinates[axis] += h;
      pair.coordinates[2 + axis] -= h;
      const Field lower{0, {{index}}};
      const std::vector<double> sides = solution.evaluate(lower, pair);
      CHECK(solution.evaluate(lower.d({axis}), at)[0] ==
            within((sides[0] - sides[1]) / (2 * h), 1e-7));
    }
  }
}

TEMPLATE_TEST_CASE("the vectorised tanh is right to its last digits", "[jets]", float, double) {
  const auto tanh = [](TestType z) { return simd::tanh(simd::Batch<TestType>(z)).get(0); };
  long double worst = 0;
  for (int i = -40'000; i <= 5'000; ++i) {
    const auto z = static_cast<TestType>(std::exp(1e-3 * i) * (i % 2 == 0 ? 1 : -1));
    worst = std::max(worst, std::abs(tanh(z) / std::tanh(static_cast<long double>(z)) - 1));
  }
  CHECK(worst < 4 * std::numeric_limits<TestType>::epsilon());
  CHECK(tanh(0) == 0);
  CHECK(tanh(-std::numeric_limits<TestType>::infinity()) == -1);
}
