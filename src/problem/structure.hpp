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

/// Along each coordinate, the highest derivative in the equations.
MultiIndex highest_orders(const Problem& problem);
/// The highest derivative of a field in the equations.
int highest_order(const Problem& problem, int field);

/// If only derivatives of a field matter, such as a pressure's, one of them.
std::optional<Field> gauge_invariant(const Problem& problem, int field);

/// For an initial-value problem, each field's derivatives below its highest.
std::optional<Formula> initial_state(const Problem& problem);

/// The problem with only those terms whose role is not `role`.
Problem without(const Problem& problem, Term::Role role);
/// The problem with no terms.
Problem declarations(const Problem& problem);

}  // namespace jetpinn::problem
