#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "expression/graph.hpp"
#include "jetpinn/formula.hpp"

namespace jetpinn {

/// How a formula was put together: from an expression, from parts side by side, or from a kernel
/// that reads one part.
struct Formula::Source {
  Kernel kernel;
  std::optional<expression::Expression> expression{};
  std::vector<Formula> parts{};
  Kernel outer{};

  static Formula make(std::vector<Argument> arguments, int outputs, Source source);
};

namespace problem {

/// The expressions that the formula is made of. Plain arguments count as one.
std::vector<expression::Expression> expressions_in(const Formula& formula);

/// Whether part of it is a kernel, such as a functor, which can only be evaluated.
bool is_opaque(const Formula& formula);

/// The formula with each of its expressions replaced.
Formula rewritten(const Formula& formula,
                  const std::function<Formula(const expression::Expression&)>& rewrite);

/// The same outputs from as many formulas as possible, each with only the arguments that it needs.
std::vector<Formula> separated(const Formula& formula);

Formula one_output(const Formula& formula, int output);

/// The first output of a formula of the unknowns alone.
double value_at(const Formula& formula, const std::vector<double>& unknowns);

bool reads(const Formula& formula, Argument::Kind kind);

/// Whether it is a field itself, and no derivative of one.
inline bool is_field_value(const Argument& read) {
  return read == Argument{Argument::Kind::field, read.index, {Partial{}}};
}

}  // namespace problem
}  // namespace jetpinn
