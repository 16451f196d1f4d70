#include "analysis/reduction.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "expression/program.hpp"
#include "jetpinn/error.hpp"
#include "jets/plan.hpp"
#include "linalg/matching.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::analysis {
namespace {

using expression::Expression;
using expression::Graph;
using expression::Op;

/// For each output of each equation, the highest derivative that it reads of each variable.
using Signature = std::vector<std::map<int, int>>;

/// Output by output, whether it depends on each argument. A functor has to be tried.
std::vector<bool> dependence(const Formula& formula) {
  std::vector<bool> depends(static_cast<std::size_t>(formula.outputs()) * formula.inputs(), true);
  if (formula.outputs() == 1) return depends;
  std::mt19937_64 random(0);
  std::vector<double> arguments(formula.inputs());
  for (double& value : arguments) value = std::uniform_real_distribution(0.5, 1.0)(random);
  std::vector<double> outputs(formula.outputs());
  std::vector<double> partials(depends.size());
  try {
    formula.evaluate(1, arguments.data(), outputs.data(), partials.data());
  } catch (const std::exception&) {
    return depends;
  }
  for (int i = 0; i < formula.inputs(); ++i) {
    bool seen = false;
    for (std::size_t at = i; at < depends.size(); at += formula.inputs()) seen |= partials[at] != 0;
    for (std::size_t at = i; seen && at < depends.size(); at += formula.inputs())
      depends[at] = partials[at] != 0;
  }
  return depends;
}

Signature signature_of(const std::vector<Equation>& equations) {
  Signature signature;
  for (const Equation& equation : equations) {
    const std::vector<bool> depends = dependence(equation.formula);
    auto depends_on = depends.begin();
    for (int k = 0; k < equation.formula.outputs(); ++k) {
      std::map<int, int>& reads = signature.emplace_back();
      for (const Argument& read : equation.formula.arguments()) {
        if (!*depends_on++ || read.kind != Argument::Kind::field) continue;
        reads[read.index] = std::max(reads[read.index], jets::order(read.derivative));
      }
    }
  }
  return signature;
}

/// Each variable's highest derivative, and a pairing of the equations' outputs with the variables.
struct Matching : linalg::Matching {
  std::vector<int> orders;

  [[nodiscard]] int states() const { return std::accumulate(orders.begin(), orders.end(), 0); }
};

/// With `highest_only`, an output must read its variable's highest derivative.
Matching match(const std::vector<Equation>& equations, int variables, bool highest_only) {
  const Signature signature = signature_of(equations);
  std::vector<int> orders(variables);
  for (const auto& reads : signature) {
    for (const auto& [variable, order] : reads)
      orders[variable] = std::max(orders[variable], order);
  }
  std::vector<std::vector<int>> candidates;
  for (const auto& reads : signature) {
    std::vector<int>& own = candidates.emplace_back();
    for (const auto& [variable, order] : reads) {
      if (!highest_only || order == orders[variable]) own.push_back(variable);
    }
  }
  return {{candidates, variables}, orders};
}

/// Turns each differentiated quantity that has fields and may jump, as in (k(x)·u′)′ = 0, into a
/// variable F of its own: F′ = 0 with F = k·u′. No jump is then differentiated, however steep.
class Auxiliaries {
 public:
  Auxiliaries(const std::vector<Equation>& equations, int fields) {
    for (const Equation& equation : equations) {
      for (const Expression& part : problem::expressions_in(equation.formula)) {
        for (const int node : graph_.beneath(graph_.copy(*part.graph, part.outputs))) {
          if (graph_[node].op == Op::derivative && may_jump(graph_[node].b))
            variables_.try_emplace(graph_[node].b, fields + static_cast<int>(variables_.size()));
        }
      }
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(variables_.size()); }

  Formula substituted(const Formula& formula) {
    return problem::rewritten(formula, [&](const Expression& part) {
      return substituted(graph_.copy(*part.graph, part.outputs), -1);
    });
  }

  /// In the order of the variables: the quantity in the fields, and its defining equation.
  std::vector<std::pair<Formula, Formula>> definitions() {
    std::map<int, int> nodes;
    for (const auto& [node, variable] : variables_) nodes[variable] = node;
    std::vector<std::pair<Formula, Formula>> all;
    for (const auto& [variable, node] : nodes) {
      const int difference = graph_.apply(Op::subtract, derivative(variable, 0), node);
      all.emplace_back(expression::compile(graph_, {node}), substituted({difference}, node));
    }
    return all;
  }

 private:
  [[nodiscard]] bool may_jump(int quantity) const {
    const std::vector<int> parts = graph_.beneath({quantity});
    return graph_[quantity].field >= 0 && std::any_of(parts.begin(), parts.end(), [&](int node) {
             const Op op = graph_[node].op;
             return graph_[node].has_coordinate || op == Op::min || op == Op::max || op == Op::abs;
           });
  }

  int derivative(int variable, int order) {
    return graph_.argument({Argument::Kind::field, variable, {Partial{{order}}}});
  }

  Formula substituted(const std::vector<int>& nodes, int kept) {
    const auto replace = [&](int node) {
      const expression::Node n = graph_[node];
      const bool differentiated = n.op == Op::derivative && variables_.count(n.b) > 0;
      if (node == kept || (!differentiated && variables_.count(node) == 0)) return -1;
      return differentiated ? derivative(variables_.at(n.b), static_cast<int>(n.number))
                            : derivative(variables_.at(node), 0);
    };
    return expression::compile(graph_, graph_.copy(graph_, nodes, replace));
  }

  Graph graph_;
  /// For a node, its variable.
  std::map<int, int> variables_;
};

/// Succeeds if the state stays as large as it is with every derivative written out.
bool try_auxiliaries(const std::vector<Equation>& equations, int states, LineSystem& system) {
  const int fields = static_cast<int>(system.fields.size());
  Auxiliaries auxiliaries(equations, fields);
  // An event that sets a field would have to set the auxiliaries too.
  if (auxiliaries.size() == 0 || !system.events.empty()) return false;
  std::vector<Equation> extended = equations;
  for (Equation& equation : extended) equation.formula = auxiliaries.substituted(equation.formula);
  std::vector<Formula> quantities;
  for (const auto& [quantity, definition] : auxiliaries.definitions()) {
    quantities.push_back(quantity);
    extended.push_back({equations.front().name, definition});
  }
  const Matching matching = match(extended, fields + auxiliaries.size(), true);
  if (!matching.covers_columns() || matching.states() != states) return false;
  for (Condition& condition : system.conditions)
    condition.formula = auxiliaries.substituted(condition.formula);
  system.auxiliaries = std::move(quantities);
  system.equations = std::move(extended);
  system.orders = matching.orders;
  return true;
}

/// Moves the outputs that the matching left over to `surplus`.
void remove_unmatched(const Matching& matching, std::vector<Equation>& equations,
                      std::vector<Equation>& surplus) {
  std::vector<Equation> kept;
  auto matched = matching.matched.begin();
  for (const Equation& equation : equations) {
    const int outputs = equation.formula.outputs();
    const bool whole = std::count(matched, matched + outputs, false) == 0;
    if (whole) kept.push_back(equation);
    for (int k = 0; !whole && k < outputs; ++k) {
      (matched[k] ? kept : surplus)
          .push_back({equation.name, problem::one_output(equation.formula, k)});
    }
    matched += outputs;
  }
  equations = std::move(kept);
}

/// A step of Pantelides's algorithm: constraints on the state alone are differentiated, and are
/// kept as invariants. False if one is a functor, or is of too high an order already.
bool differentiate_constraints(const Matching& matching, std::vector<Equation>& equations,
                               std::vector<Equation>& invariants) {
  auto chosen = matching.overdetermined.begin();
  for (Equation& equation : equations) {
    const bool wanted = std::count(chosen, chosen + equation.formula.outputs(), true) > 0;
    chosen += equation.formula.outputs();
    if (!wanted) continue;
    if (problem::is_opaque(equation.formula)) return false;
    invariants.push_back(equation);
    const Expression constraint = problem::expressions_in(equation.formula).front();
    Graph graph;
    const int node = graph.copy(*constraint.graph, constraint.outputs).front();
    try {
      equation.formula = expression::compile(graph, {graph.differentiated(node, 0)});
    } catch (const InputError&) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::vector<Equation>> reduce(std::vector<Equation> equations, LineSystem& system) {
  const int fields = static_cast<int>(system.fields.size());
  std::vector<Equation> invariants;
  Matching matching = match(equations, fields, true);
  if (!matching.covers_columns()) matching = match(equations, fields, false);
  if (!matching.covers_columns()) return std::nullopt;
  remove_unmatched(matching, equations, invariants);
  while (!(matching = match(equations, fields, true)).covers_columns()) {
    if (!differentiate_constraints(matching, equations, invariants)) return std::nullopt;
  }
  if (!try_auxiliaries(equations, matching.states(), system)) {
    system.equations = std::move(equations);
    system.orders = matching.orders;
  }
  // A functor may have seemed not to read what it does.
  for (const Equation& equation : system.equations) {
    for (const Argument& read : equation.formula.arguments()) {
      if (read.kind == Argument::Kind::field &&
          jets::order(read.derivative) > system.orders[read.index])
        return std::nullopt;
    }
  }
  return invariants;
}

}  // namespace jetpinn::analysis
