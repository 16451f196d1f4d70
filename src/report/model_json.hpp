#pragma once

#include <cmath>
#include <complex>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "geometry/landmarks.hpp"
#include "jetpinn/vocabulary.hpp"
#include "problem/model.hpp"

// How the parts of a model stand in its file's metadata. Enumerations are stored by number, so new
// members go at the end.
template <>
struct nlohmann::adl_serializer<std::complex<double>> {
  static void to_json(json& out, const std::complex<double>& z) { out = {z.real(), z.imag()}; }
  static void from_json(const json& in, std::complex<double>& z) { z = {in.at(0), in.at(1)}; }
};

namespace jetpinn {

// JSON has no infinity, and writes null for it.
inline void to_json(nlohmann::json& out, const Bounds& bounds) {
  out = {bounds.lower, bounds.upper};
}
inline void from_json(const nlohmann::json& in, Bounds& bounds) {
  bounds = {};
  if (!in.at(0).is_null()) bounds.lower = in.at(0);
  if (!in.at(1).is_null()) bounds.upper = in.at(1);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coordinate, axis)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, name, lower, upper, periodic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, kind, axes, numbers, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Domain, ranges, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FieldOptions, depends_on, positive, network)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FieldDeclaration, name, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnknownDeclaration, name, start, bounds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Problem, domain, fields, unknowns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Feature, function, gradient, shift, factor, exponent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NetworkOptions, hidden, activation, features, bypass)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vocabulary::Input, axis, positions, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Vocabulary, constants, definitions, inputs)

namespace geometry {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Landmark, kind, axes, position, units, radius, bisector, angle)
}
namespace network {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputMap, activation, offset, scale)
}
namespace problem {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnknownMap, bounds, scale)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FieldSlot, network, output, size)
}  // namespace problem

}  // namespace jetpinn
