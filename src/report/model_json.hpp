#pragma once

#include <cmath>
#include <complex>
#include <type_traits>

#include <nlohmann/json.hpp>

#include "geometry/landmarks.hpp"
#include "io/json_numbers.hpp"
#include "jetpinn/vocabulary.hpp"
#include "loss/model.hpp"

// How the parts of a model stand in its file's metadata. Enumerations are stored by number, so new
// members go at the end.
template <>
struct nlohmann::adl_serializer<std::complex<double>> {
  static void to_json(json& out, const std::complex<double>& z) { out = {z.real(), z.imag()}; }
  static void from_json(const json& in, std::complex<double>& z) { z = {in.at(0), in.at(1)}; }
};

namespace jetpinn {

template <class Member, class = void>
inline constexpr bool holds_integers = std::is_same_v<Member, int> || std::is_enum_v<Member>;
template <class List>
inline constexpr bool holds_integers<List, std::void_t<typename List::value_type>> =
    holds_integers<typename List::value_type>;  // NOLINT(readability-redundant-typename)

template <class Member>
void read_member(const nlohmann::json& in, Member& member) {
  (holds_integers<Member> ? io::whole_numbers(in) : in).get_to(member);
}

#define JETPINN_WRITE_MEMBER(member) out[#member] = value.member;
#define JETPINN_READ_MEMBER(member) read_member(in.at(#member), value.member);
// NOLINTBEGIN(bugprone-macro-parentheses): a type takes none
#define JETPINN_STORED_MEMBERS(Type, ...)                        \
  inline void to_json(nlohmann::json& out, const Type& value) {  \
    NLOHMANN_JSON_PASTE(JETPINN_WRITE_MEMBER, __VA_ARGS__)       \
  }                                                              \
  inline void from_json(const nlohmann::json& in, Type& value) { \
    NLOHMANN_JSON_PASTE(JETPINN_READ_MEMBER, __VA_ARGS__)        \
  }
// NOLINTEND(bugprone-macro-parentheses)

// JSON has no infinity, and writes null for it.
inline void to_json(nlohmann::json& out, const Bounds& bounds) {
  out = {bounds.lower, bounds.upper};
}
inline void from_json(const nlohmann::json& in, Bounds& bounds) {
  bounds = {};
  if (!in.at(0).is_null()) bounds.lower = in.at(0);
  if (!in.at(1).is_null()) bounds.upper = in.at(1);
}

JETPINN_STORED_MEMBERS(Coordinate, axis)
JETPINN_STORED_MEMBERS(Range, name, lower, upper, periodic)
JETPINN_STORED_MEMBERS(Shape, kind, axes, numbers, parts)
JETPINN_STORED_MEMBERS(Domain, ranges, shape)
JETPINN_STORED_MEMBERS(FieldOptions, depends_on, positive, network)
JETPINN_STORED_MEMBERS(FieldDeclaration, name, options)
JETPINN_STORED_MEMBERS(UnknownDeclaration, name, start, bounds)
JETPINN_STORED_MEMBERS(Problem, domain, fields, unknowns)
JETPINN_STORED_MEMBERS(Feature, function, gradient, shift, factor, exponent)
JETPINN_STORED_MEMBERS(NetworkOptions, hidden, activation, features, bypass)
JETPINN_STORED_MEMBERS(Vocabulary::Input, axis, positions, values, interpolation)
JETPINN_STORED_MEMBERS(Vocabulary, constants, definitions, inputs, shapes)

namespace geometry {
JETPINN_STORED_MEMBERS(Landmark, kind, axes, position, units, radius, bisector, angle)
}
namespace network {
JETPINN_STORED_MEMBERS(OutputMap, activation, offset, scale)
}
namespace problem {
JETPINN_STORED_MEMBERS(UnknownMap, bounds, scale)
}  // namespace problem
namespace loss {
JETPINN_STORED_MEMBERS(FieldSlot, network, output, size)
}  // namespace loss

}  // namespace jetpinn
