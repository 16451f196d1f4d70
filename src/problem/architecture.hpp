#pragma once

#include <cstdint>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"
#include "problem/model.hpp"

namespace jetpinn::problem {

void validate(const NetworkOptions& network);

/// Fresh, unscaled networks for the problem's fields, with the unknowns at these values. Each
/// `level` above 0 makes the networks that `options` leaves open wider.
Model make_model(const Problem& problem, const Options& options, const std::vector<double>& start,
                 int level, std::uint64_t seed);

/// The same fields on networks as wide as this level's, with features for any
/// landmarks that have been appended to the model's.
Model widened(const Problem& problem, const Options& options, const Model& model, int level,
              std::uint64_t seed);

/// Gives a model that has none features for the boundary layers that its fields now call for.
void add_layers(const Problem& problem, const Options& options, Model& model);

std::vector<double> starts(const Problem& problem);

/// The model's unknowns, but the declared start where one lies on a bound or is all but zero. A
/// free unknown takes its scale from its start, and on so small a scale it would seem to move
/// nothing.
std::vector<double> starts_from(const Problem& problem, const Model& model);

}  // namespace jetpinn::problem
