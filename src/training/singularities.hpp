#pragma once

#include <vector>

#include "geometry/landmarks.hpp"
#include "jetpinn/problem.hpp"
#include "loss/model.hpp"

namespace jetpinn::training {

/// Round holes, re-entrant corners, and corners where a boundary value jumps or may jump. A smooth
/// network alone stalls at such places. `model` only supplies the unknowns' values.
std::vector<geometry::Landmark> find_singularities(const Problem& problem,
                                                   const loss::Model& model);

/// Thin layers on faces where a value is prescribed against an outflow, judged from the model's
/// present fields and unknowns.
std::vector<geometry::Landmark> find_layers(const Problem& problem, const loss::Model& model);

/// Adds the functions that fields follow near the landmark. Corners reach the hidden layers only
/// with `nonlinear`; without it their features are exact for Laplace's equation.
void add_features(const geometry::Landmark& landmark, bool nonlinear, NetworkOptions& network);

/// A factor for an equation's residual that fades it out where a corner or a hole makes its terms
/// large.
double fading(const std::vector<geometry::Landmark>& landmarks, const double* point);

}  // namespace jetpinn::training
