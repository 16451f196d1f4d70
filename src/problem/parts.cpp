#include "problem/parts.hpp"

#include <algorithm>
#include <map>

#include <boost/pending/disjoint_sets.hpp>

#include "expression/program.hpp"
#include "problem/formula_source.hpp"

namespace jetpinn::problem {
namespace {

bool is_of_field(const Argument& read) {
  return read.kind == Argument::Kind::field || read.kind == Argument::Kind::smoothing;
}

std::vector<int> fields_in(const Formula& formula) {
  std::vector<int> fields;
  for (const Argument& read : formula.arguments()) {
    if (is_of_field(read)) fields.push_back(read.index);
  }
  return fields;
}

std::vector<int> fields_in(const Event& event) {
  std::vector<int> fields = fields_in(event.values);
  for (const Field& target : event.targets) fields.push_back(target.index);
  return fields;
}

/// For each field, its part. Fields that no reading reaches join the first.
std::vector<int> part_numbers(const Problem& whole) {
  boost::disjoint_sets_with_storage<> sets(whole.fields.size());
  const auto tie = [&](const std::vector<int>& fields) {
    for (const int field : fields) sets.union_set(fields.front(), field);
  };
  for (const Term& term : whole.terms) tie(fields_in(term.formula));
  for (const Event& event : whole.events) tie(fields_in(event));
  std::map<std::size_t, int> numbers;
  for (const Term& term : whole.terms) {
    const std::vector<int> fields = fields_in(term.formula);
    if (term.role == Term::Role::observation && !fields.empty())
      numbers.try_emplace(sets.find_set(fields.front()), numbers.size());
  }
  std::vector<int> parts(whole.fields.size());
  for (std::size_t f = 0; f < parts.size(); ++f) parts[f] = numbers[sets.find_set(f)];
  return parts;
}

template <class Visit>
void for_each_formula(Problem& problem, Visit visit) {
  for (Term& term : problem.terms) visit(term.formula);
  for (Event& event : problem.events) {
    visit(event.place);
    visit(event.values);
  }
  for (Break& known : problem.breaks) visit(known.place);
}

int position_in(const std::vector<int>& sorted, int number) {
  return static_cast<int>(std::lower_bound(sorted.begin(), sorted.end(), number) - sorted.begin());
}

/// Declares the unknowns that its formulas read, and has those read its own numbers.
void renumber(const Problem& whole, Part& part) {
  for_each_formula(part.problem, [&](const Formula& formula) {
    // A formula's expressions may hold more than is left of them once it is compiled.
    for (const auto& [graph, outputs] : expressions_in(formula)) {
      for (const int node : graph->beneath(outputs)) {
        if ((*graph)[node].op == expression::Op::argument &&
            graph->argument_of(node).kind == Argument::Kind::unknown)
          part.unknowns.push_back(graph->argument_of(node).index);
      }
    }
  });
  std::sort(part.unknowns.begin(), part.unknowns.end());
  part.unknowns.erase(std::unique(part.unknowns.begin(), part.unknowns.end()), part.unknowns.end());
  for (const int k : part.unknowns) part.problem.unknowns.push_back(whole.unknowns[k]);

  const auto own = [&](Argument read) {
    if (is_of_field(read)) read.index = position_in(part.fields, read.index);
    if (read.kind == Argument::Kind::unknown) read.index = position_in(part.unknowns, read.index);
    return read;
  };
  const auto rewrite = [&](const expression::Expression& given) {
    expression::Graph graph;
    const std::vector<int> outputs = graph.copy(*given.graph, given.outputs, [&](int node) {
      return (*given.graph)[node].op == expression::Op::argument
                 ? graph.argument(own(given.graph->argument_of(node)))
                 : -1;
    });
    return expression::compile(graph, outputs);
  };
  for_each_formula(part.problem, [&](Formula& formula) { formula = rewritten(formula, rewrite); });
  for (Event& event : part.problem.events) {
    for (Field& target : event.targets) target.index = position_in(part.fields, target.index);
  }
}

}  // namespace

std::vector<Part> independent_parts(const Problem& whole) {
  const std::vector<int> numbers = part_numbers(whole);
  const int count = 1 + *std::max_element(numbers.begin(), numbers.end());
  if (count == 1) return {};
  std::vector<Part> parts(count, {{whole.domain, {}, {}, {}, {}, {}, whole.breaks}, {}, {}});
  for (std::size_t f = 0; f < numbers.size(); ++f) {
    parts[numbers[f]].fields.push_back(static_cast<int>(f));
    parts[numbers[f]].problem.fields.push_back(whole.fields[f]);
  }
  const auto owner = [&](const std::vector<int>& fields) -> Problem& {
    return parts[fields.empty() ? 0 : numbers[fields.front()]].problem;
  };
  for (const Term& term : whole.terms) owner(fields_in(term.formula)).terms.push_back(term);
  for (const Event& event : whole.events) owner(fields_in(event)).events.push_back(event);
  for (Part& part : parts) renumber(whole, part);
  return parts;
}

}  // namespace jetpinn::problem
