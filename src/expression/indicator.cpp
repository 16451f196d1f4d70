#include "expression/indicator.hpp"

namespace jetpinn::expression {

int indicator(Graph& graph, const Shape& shape) {
  const auto plus = [&](int a, int b) { return graph.apply(Op::add, a, b); };
  const auto minus = [&](int a, int b) { return graph.apply(Op::subtract, a, b); };
  const auto times = [&](int a, int b) { return graph.apply(Op::multiply, a, b); };
  const auto at_least = [&](int a, int b) { return graph.apply(Op::step, minus(a, b)); };
  const auto x = [&](std::size_t i) {
    return graph.argument({Argument::Kind::coordinate, shape.axes[i].axis});
  };
  const auto number = [&](std::size_t i) { return graph.number(shape.numbers[i]); };
  const std::size_t count = shape.axes.size();
  const int one = graph.number(1);

  if (shape.kind == Shape::Kind::everything) return one;
  if (shape.kind == Shape::Kind::box) {
    int product = one;
    for (std::size_t i = 0; i < count; ++i) {
      product = times(product, at_least(x(i), number(i)));
      product = times(product, at_least(number(count + i), x(i)));
    }
    return product;
  }
  int sum = graph.number(0);
  if (shape.kind == Shape::Kind::ball) {
    for (std::size_t i = 0; i < count; ++i) {
      const int distance = minus(x(i), number(i));
      sum = plus(sum, times(distance, distance));
    }
    return at_least(times(number(count), number(count)), sum);
  }
  if (shape.kind == Shape::Kind::polygon) {
    // The winding number: edges to the right of the point count 1 upwards and −1 downwards.
    const std::vector<double>& v = shape.numbers;
    for (std::size_t a = 0, b = v.size() - 2; a < v.size(); b = a, a += 2) {
      if (v[a + 1] == v[b + 1]) continue;
      const int slope = graph.number((v[b] - v[a]) / (v[b + 1] - v[a + 1]));
      const int edge = plus(number(a), times(slope, minus(x(1), number(a + 1))));
      const int spans = minus(at_least(x(1), number(b + 1)), at_least(x(1), number(a + 1)));
      sum = plus(sum, times(spans, at_least(edge, x(0))));
    }
    return graph.apply(Op::abs, sum);
  }
  const int first = indicator(graph, shape.parts[0]);
  const int second = indicator(graph, shape.parts[1]);
  if (shape.kind == Shape::Kind::either) return graph.apply(Op::max, first, second);
  return times(first, shape.kind == Shape::Kind::both ? second : minus(one, second));
}

}  // namespace jetpinn::expression
