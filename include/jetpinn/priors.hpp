#pragma once

#include <string>

#include "jetpinn/problem.hpp"

// Prior knowledge, as terms of a problem. Each takes a field, or any formula with one output.
namespace jetpinn::priors {

/// The formula has one value all over the region. That value becomes an unknown called `name`.
Unknown constant(Problem& problem, const std::string& name, const Formula& formula,
                 Region region = {});

/// Where nothing else decides, the field bends little along these coordinates: its second
/// derivatives are about three times its size over the square of half the range. `Term::weight`
/// tightens that, and error bands take it into account.
Term& smooth(Problem& problem, const Field& field, const std::vector<Coordinate>& along,
             Region region = {});

Term& bounded(Problem& problem, const Formula& formula, Bounds bounds, Region region = {});
Term& increasing(Problem& problem, const Field& field, Coordinate along, Region region = {});
Term& decreasing(Problem& problem, const Field& field, Coordinate along, Region region = {});

/// The field equals its mirror image, times `sign`.
Term& symmetric(Problem& problem, const Field& field, Mirror mirror, double sign = 1);

/// The formula's integral over the whole domain is `value`.
Term& integral(Problem& problem, const Formula& formula, double value);

}  // namespace jetpinn::priors
