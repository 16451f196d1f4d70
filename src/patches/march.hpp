#pragma once

#include "patches/mesh.hpp"

namespace jetpinn::patches {

/// Solves an initial-value problem one patch after another, each as long as its goal allows. Errors
/// and sensitivities are carried along. `start` is `InitialState::slots`.
Mesh march(const Discretization& d, const Matrix& start, const Budget& budget);

}  // namespace jetpinn::patches
