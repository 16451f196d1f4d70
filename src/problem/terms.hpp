#pragma once

#include <optional>
#include <vector>

#include "jetpinn/problem.hpp"

// What can be told about a problem from what its terms read, without evaluating them.
namespace jetpinn::problem {

/// The values of this many fields.
Formula all_fields(std::size_t count);

bool holds_throughout(const Term& term);
bool has(const Problem& problem, Term::Role role);
bool has_readings(const Problem& problem);
/// Whether a term in this role reads the field.
bool is_read(const Problem& problem, Term::Role role, int field);
std::vector<Coordinate> coordinates_of(const Problem& problem, const FieldDeclaration& field);

/// Along each coordinate, the highest derivative in the equations, of one field or of any.
MultiIndex highest_orders(const Problem& problem, std::optional<int> field = std::nullopt);
/// The highest derivative of a field in the equations.
int highest_order(const Problem& problem, int field);

/// If only derivatives of a field matter, such as a pressure's, one of them.
std::optional<Field> gauge_invariant(const Problem& problem, int field);

/// Whether it is on a line, with every condition at the lower end.
bool has_only_initial_conditions(const Problem& problem);

/// The size of a derivative of a field that changes by 1 across half the domain.
double derivative_size(const Domain& domain, const Derivative& derivative);

/// For each output, half the range of an observation's readings.
std::vector<double> reading_sizes(const Term& observation);

/// The problem with only those terms whose role is not `role`.
Problem without(const Problem& problem, Term::Role role);
/// The problem with no terms.
Problem declarations(const Problem& problem);

}  // namespace jetpinn::problem
