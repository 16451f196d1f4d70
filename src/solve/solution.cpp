#include "jetpinn/solution.hpp"

#include <cmath>

#include "jetpinn/error.hpp"
#include "parallel/context.hpp"
#include "problem/formula_source.hpp"
#include "problem/terms.hpp"
#include "solve/solution_state.hpp"
#include "statistics/spread.hpp"

namespace jetpinn {

const Solution::State& Solution::state() const {
  if (!state_) throw InputError("this solution is empty");
  return *state_;
}

const Problem& Solution::declarations() const {
  return state().problem;
}

std::vector<double> Solution::evaluate(const Formula& formula, const Points& points) const {
  const State& own = state();
  if (points.size() == 0) return {};
  own.problem.validate("the formula to evaluate", formula, points);
  const parallel::Scope alone;
  const Vector values = own.fields->values(formula, points);
  return {values.begin(), values.end()};
}

Spread Solution::spread(const Formula& formula, const Points& points) const {
  const State& own = state();
  if (!own.fit) throw InputError("this solution has no error bars or sensitivities");
  if (points.size() == 0)
    return {{}, {}, std::vector<std::vector<double>>(own.problem.unknowns.size())};
  own.problem.validate("the formula to evaluate", formula, points);
  const parallel::Scope alone;
  Spread spread = statistics::spread_of(*own.fit, formula, points);
  const Vector values = own.fields->values(formula, points);
  for (Index row = 0; row < values.size(); ++row) {
    const Argument* read =
        formula.is_plain() ? &formula.arguments()[row % formula.outputs()] : nullptr;
    const bool positive = read != nullptr && jetpinn::problem::is_field_value(*read) &&
                          own.problem.fields[read->index].options.positive && values[row] > 0;
    const double band = spread.band[row];
    spread.lower.push_back(positive ? values[row] * std::exp(-band / values[row])
                                    : values[row] - band);
    spread.upper.push_back(values[row] + band);
  }
  return spread;
}

Solution solver::make_solution(const Problem& problem,
                               std::shared_ptr<const forward::Approximation> fields,
                               std::optional<statistics::Fit> fit) {
  return Solution(std::make_shared<const Solution::State>(
      Solution::State{problem::declarations(problem), std::move(fields), std::move(fit)}));
}

}  // namespace jetpinn
