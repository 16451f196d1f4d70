#include "space/place_function.hpp"

namespace jetpinn::space {
namespace {

template <class Number, class Read, class Run>
const std::vector<Number>& outputs_of(const expression::Program& program, Read read, Run run) {
  thread_local std::vector<Number> arguments;
  thread_local std::vector<Number> steps;
  thread_local std::vector<Number> outputs;
  arguments.clear();
  for (const Argument& argument : program.arguments) arguments.push_back(read(argument));
  steps.resize(program.steps.size());
  run(arguments.data(), steps.data());
  outputs.clear();
  for (const int output : program.outputs) outputs.push_back(steps[output]);
  return outputs;
}

}  // namespace

const std::vector<double>& PlaceFunction::at(const Point& point,
                                             const std::vector<double>& unknowns) const {
  return outputs_of<double>(
      program_,
      [&](const Argument& read) {
        return read.kind == Argument::Kind::unknown ? unknowns[read.index] : point[read.index];
      },
      [&](const double* arguments, double* steps) { program_.trace(arguments, steps); });
}

const std::vector<expression::Interval>& PlaceFunction::over(
    const Box& box, const std::vector<double>& unknowns) const {
  using expression::Interval;
  return outputs_of<Interval>(
      program_,
      [&](const Argument& read) {
        return read.kind == Argument::Kind::unknown
                   ? Interval{unknowns[read.index], unknowns[read.index]}
                   : Interval{box.lower[read.index], box.upper[read.index]};
      },
      [&](const Interval* arguments, Interval* steps) { enclose(program_, arguments, steps); });
}

Axes axes_beneath(const expression::Graph& graph, int node) {
  Axes axes;
  for (const int part : graph.beneath({node})) {
    if (graph[part].op == expression::Op::argument && graph[part].has_coordinate)
      axes.set(graph.argument_of(part).index);
  }
  return axes;
}

}  // namespace jetpinn::space
