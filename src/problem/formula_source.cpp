#include "problem/formula_source.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "expression/program.hpp"

namespace jetpinn {

Formula Formula::Source::make(std::vector<Argument> arguments, int outputs, Source source) {
  Formula formula(std::move(arguments));
  formula.outputs_ = outputs;
  formula.source_ = std::make_shared<const Source>(std::move(source));
  return formula;
}

namespace problem {

using expression::Expression;

std::vector<Expression> expressions_in(const Formula& formula) {
  if (formula.is_plain()) {
    const auto graph = std::make_shared<expression::Graph>();
    Expression plain{graph, {}};
    for (const Argument& read : formula.arguments()) plain.outputs.push_back(graph->argument(read));
    return {plain};
  }
  if (const auto& own = formula.source()->expression) return {*own};
  std::vector<Expression> all;
  for (const Formula& part : formula.source()->parts) {
    for (Expression& found : expressions_in(part)) all.push_back(std::move(found));
  }
  return all;
}

bool is_opaque(const Formula& formula) {
  const Formula::Source* source = formula.source();
  return source != nullptr &&
         (source->outer || std::any_of(source->parts.begin(), source->parts.end(), is_opaque));
}

Formula rewritten(const Formula& formula,
                  const std::function<Formula(const Expression&)>& rewrite) {
  const Formula::Source* source = formula.source();
  if (source == nullptr || source->expression) return rewrite(expressions_in(formula).front());
  std::vector<Formula> parts = source->parts;
  for (Formula& part : parts) part = rewritten(part, rewrite);
  return source->outer ? Formula(parts.front(), formula.outputs(), source->outer) : Formula(parts);
}

std::vector<Formula> separated(const Formula& formula) {
  const Formula::Source* source = formula.source();
  if (source != nullptr && source->outer) return {formula};
  std::vector<Formula> all;
  if (source == nullptr || source->expression) {
    const Expression whole = expressions_in(formula).front();
    for (const int node : whole.outputs) all.push_back(expression::compile(*whole.graph, {node}));
    return all;
  }
  for (const Formula& part : source->parts) {
    for (Formula& piece : separated(part)) all.push_back(std::move(piece));
  }
  return all;
}

Formula one_output(const Formula& formula, int output) {
  const int width = formula.outputs();
  if (width == 1) return formula;
  return {formula, 1, [=](int count, const double* in, double* out, double* partials) {
            std::fill_n(partials, count * width, 0.0);
            for (int p = 0; p < count; ++p) {
              out[p] = in[p * width + output];
              partials[p * width + output] = 1;
            }
          }};
}

double value_at(const Formula& formula, const std::vector<double>& unknowns) {
  std::vector<double> arguments;
  for (const Argument& read : formula.arguments()) arguments.push_back(unknowns[read.index]);
  std::vector<double> outputs(formula.outputs());
  std::vector<double> partials(outputs.size() * arguments.size());
  formula.evaluate(1, arguments.data(), outputs.data(), partials.data());
  return outputs.front();
}

bool reads(const Formula& formula, Argument::Kind kind) {
  return std::any_of(formula.arguments().begin(), formula.arguments().end(),
                     [=](const Argument& read) { return read.kind == kind; });
}

}  // namespace problem
}  // namespace jetpinn
