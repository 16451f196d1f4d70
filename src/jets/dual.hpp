#pragma once

// A ceres::Jet's layout depends on -march. Under a private name, the library's instantiations can
// never be merged with those of a program that was built with other flags.
#define ceres jetpinn_ceres  // NOLINT(readability-identifier-naming)
#include <ceres/jet.h>
#undef ceres

namespace jetpinn::jets {

template <class Real, int Directions>
using Dual = jetpinn_ceres::Jet<Real, Directions>;

}  // namespace jetpinn::jets
