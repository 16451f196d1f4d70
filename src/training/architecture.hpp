#pragma once

#include <cstdint>
#include <vector>

#include "jetpinn/options.hpp"
#include "jetpinn/problem.hpp"
#include "loss/model.hpp"

namespace jetpinn::training {

void validate(const NetworkOptions& network);

/// Fresh, unscaled networks for the problem's fields, with the unknowns at these values. Each
/// `level` above 0 makes the networks that `options` leaves open wider.
loss::Model make_model(const Problem& problem, const Options& options,
                       const std::vector<double>& start, int level, std::uint64_t seed);

/// The same fields on networks as wide as this level's, with features for any
/// landmarks that have been appended to the model's.
loss::Model widened(const Problem& problem, const Options& options, const loss::Model& model,
                    int level, std::uint64_t seed);

/// Gives a model that has none features for the boundary layers that its fields now call for.
void add_boundary_layers(const Problem& problem, const Options& options, loss::Model& model);

}  // namespace jetpinn::training
