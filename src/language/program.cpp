#include "language/program.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

// Boost 1.74's pchip calls isnan without including or qualifying it.
using std::isnan;
#include <boost/math/interpolators/pchip.hpp>

#include "jets/dual.hpp"
#include "language/operations.hpp"

namespace jetpinn::language {
namespace {

/// Piecewise cubic, with no overshoot between the samples.
std::function<double(double)> interpolant(Vocabulary::Input input) {
  std::vector<double>& x = input.positions;
  std::vector<double>& y = input.values;
  // The cubic needs four samples.
  while (x.size() < 4) {
    x.insert(x.begin() + 1, (x[0] + x[1]) / 2);
    y.insert(y.begin() + 1, (y[0] + y[1]) / 2);
  }
  const double first = x.front();
  const double last = x.back();
  const boost::math::interpolators::pchip<std::vector<double>> curve(std::move(x), std::move(y));
  return [=](double at) { return curve(std::clamp(at, first, last)); };
}

struct Program {
  /// Operands are positions in this list. An argument's number is its position in the formula.
  std::vector<Node> steps;
  std::vector<int> outputs;
  std::vector<std::function<double(double)>> inputs;
  /// For each argument, its direction, or −1 if nothing is differentiated with respect to it.
  std::vector<int> directions;
  int direction_count = 0;

  void operator()(int count, const double* arguments, double* values, double* partials) const {
    std::fill_n(partials, count * outputs.size() * directions.size(), 0.0);
    // A ceres::Jet has a fixed width, so a wide formula takes several passes.
    if (direction_count <= 3) {
      run<3>(0, count, arguments, values, partials);
      return;
    }
    for (int first = 0; first < direction_count; first += 12)
      run<12>(first, count, arguments, values, partials);
  }

  template <int Width>
  void run(int first, int count, const double* arguments, double* values, double* partials) const {
    using Dual = jets::Dual<double, Width>;
    constexpr int block = 8;
    thread_local std::vector<std::array<Dual, block>> registers;
    if (registers.size() < steps.size()) registers.resize(steps.size());
    const std::size_t width = directions.size();
    for (int start = 0; start < count; start += block, arguments += block * width) {
      const int points = std::min(block, count - start);
      for (std::size_t s = 0; s < steps.size(); ++s) {
        const Node& step = steps[s];
        const auto& a = registers[std::max(step.a, 0)];
        const auto& b = registers[std::max(step.b, 0)];
        auto& result = registers[s];
        const auto index = static_cast<std::size_t>(step.op == Op::number ? 0 : step.number);
        if (step.op == Op::number && start == 0) result.fill(Dual(step.number));
        for (int p = 0; step.op == Op::input && p < points; ++p)
          result[p] = Dual(inputs[index](a[p].a));
        for (int p = 0; step.op == Op::argument && p < points; ++p) {
          const int direction = directions[index] - first;
          const double value = arguments[p * width + index];
          result[p] = direction >= 0 && direction < Width ? Dual(value, direction) : Dual(value);
        }
        with_operation<Dual>(step.op, [&](auto function) {
          for (int p = 0; p < points; ++p) result[p] = function(a[p], b[p]);
        });
      }
      for (int p = 0; p < points; ++p) {
        for (const int output : outputs) {
          *values++ = registers[output][p].a;
          for (const int direction : directions) {
            if (direction >= first && direction < first + Width)
              *partials = registers[output][p].v[direction - first];
            ++partials;
          }
        }
      }
    }
  }
};

}  // namespace

Formula make_program(const Graph& graph, const std::vector<int>& outputs,
                     const Vocabulary& vocabulary) {
  Program program;
  std::vector<Argument> arguments;
  std::map<int, int> positions{{-1, -1}};
  const std::function<int(int)> add = [&](int node) {
    if (const auto found = positions.find(node); found != positions.end()) return found->second;
    Node step = graph[node];
    step.a = add(step.a);
    step.b = add(step.b);
    if (step.op == Op::argument) {
      const Argument& argument = arguments.emplace_back(graph.argument_of(node));
      const bool varies =
          argument.kind == Argument::Kind::field || argument.kind == Argument::Kind::unknown;
      step.number = static_cast<double>(program.directions.size());
      program.directions.push_back(varies ? program.direction_count++ : -1);
    } else if (step.op == Op::input) {
      program.inputs.push_back(
          interpolant(std::next(vocabulary.inputs.begin(), static_cast<int>(step.number))->second));
      step.number = static_cast<double>(program.inputs.size() - 1);
    }
    program.steps.push_back(step);
    return positions[node] = static_cast<int>(program.steps.size()) - 1;
  };
  for (const int node : outputs) program.outputs.push_back(add(node));
  const bool plain = program.steps.size() == outputs.size() && arguments.size() == outputs.size();
  if (plain) return Formula(arguments);
  return {Formula(arguments), static_cast<int>(outputs.size()), std::move(program)};
}

}  // namespace jetpinn::language
