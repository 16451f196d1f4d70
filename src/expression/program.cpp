#include "expression/program.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "expression/collapse.hpp"
#include "expression/operations.hpp"
#include "jets/dual.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::expression {

Program::Program(const Graph& graph, const std::vector<int>& nodes) {
  std::map<int, int> positions{{-1, -1}};
  const std::function<int(int)> add = [&](int node) {
    if (const auto found = positions.find(node); found != positions.end()) return found->second;
    Node step = graph[node];
    if (step.op == Op::derivative) return add(step.a);
    step.a = add(step.a);
    step.b = add(step.b);
    if (step.op == Op::argument) {
      const Argument& argument = arguments.emplace_back(graph.argument_of(node));
      const bool varies =
          argument.kind == Argument::Kind::field || argument.kind == Argument::Kind::unknown;
      step.number = static_cast<double>(directions_.size());
      directions_.push_back(varies ? direction_count_++ : -1);
    } else if (step.op == Op::input) {
      step.number = static_cast<double>(inputs.size());
      inputs.push_back(graph.curve_of(node));
    }
    steps.push_back(step);
    return positions[node] = static_cast<int>(steps.size()) - 1;
  };
  for (const int node : nodes) outputs.push_back(add(node));
}

void Program::trace(const double* given, double* results) const {
  for (std::size_t s = 0; s < steps.size(); ++s) {
    const Node& step = steps[s];
    if (step.op == Op::number) results[s] = step.number;
    if (step.op == Op::argument) results[s] = given[static_cast<std::size_t>(step.number)];
    if (step.op == Op::input)
      results[s] = (*inputs[static_cast<std::size_t>(step.number)])(results[step.a]);
    with_operation<double>(step.op, [&](auto function) {
      results[s] = function(results[step.a], results[std::max(step.b, 0)]);
    });
  }
}

template <int Width>
void Program::run(int first, int count, const double* given, double* values,
                  double* partials) const {
  using Dual = jets::Dual<double, Width>;
  constexpr int block = 16;
  thread_local std::vector<std::array<Dual, block>> registers;
  if (registers.size() < steps.size()) registers.resize(steps.size());
  const std::size_t width = directions_.size();
  for (int start = 0; start < count; start += block, given += block * width) {
    const int points = std::min(block, count - start);
    for (std::size_t s = 0; s < steps.size(); ++s) {
      const Node& step = steps[s];
      const auto& a = registers[std::max(step.a, 0)];
      const auto& b = registers[std::max(step.b, 0)];
      auto& result = registers[s];
      if (step.op == Op::number) {
        if (start == 0) std::fill_n(result.begin(), points, Dual(step.number));
      } else if (step.op == Op::input) {
        const Curve& curve = *inputs[static_cast<std::size_t>(step.number)];
        for (int p = 0; p < points; ++p) result[p] = Dual(curve(a[p].a));
      } else if (step.op == Op::argument) {
        const auto index = static_cast<std::size_t>(step.number);
        const int direction = directions_[index] - first;
        std::fill_n(result.begin(), points,
                    direction >= 0 && direction < Width ? Dual(0, direction) : Dual(0));
        for (int p = 0; p < points; ++p) result[p].a = given[p * width + index];
      } else {
        with_operation<Dual>(step.op, [&](auto function) {
          for (int p = 0; p < points; ++p) result[p] = function(a[p], b[p]);
        });
      }
    }
    for (int p = 0; p < points; ++p) {
      for (const int output : outputs) {
        *values++ = registers[output][p].a;
        for (const int direction : directions_) {
          if (direction >= first && direction < first + Width)
            *partials = registers[output][p].v[direction - first];
          ++partials;
        }
      }
    }
  }
}

void Program::operator()(int count, const double* given, double* values, double* partials) const {
  std::fill_n(partials, count * outputs.size() * directions_.size(), 0.0);
  // A ceres::Jet has a fixed width, so a wide formula takes several passes.
  if (direction_count_ <= 3) return run<3>(0, count, given, values, partials);
  if (direction_count_ <= 7) return run<7>(0, count, given, values, partials);
  for (int first = 0; first < direction_count_; first += 12)
    run<12>(first, count, given, values, partials);
}

Formula compile(const Graph& graph, const std::vector<int>& outputs) {
  const auto own = std::make_shared<Graph>();
  const Expression kept{own, own->copy(graph, outputs)};
  std::vector<int> collapsed = kept.outputs;
  for (int& node : collapsed) node = collapse_sums(*own, node);
  Program program(*own, collapsed);
  const std::vector<Argument> arguments = program.arguments;
  const bool plain = program.steps.size() == outputs.size() && arguments.size() == outputs.size() &&
                     std::none_of(outputs.begin(), outputs.end(),
                                  [&](int node) { return graph[node].has_distribution; });
  if (plain) return Formula(arguments);
  return Formula::Source::make(arguments, static_cast<int>(outputs.size()),
                               {std::move(program), kept});
}

}  // namespace jetpinn::expression
