#pragma once

#include "jetpinn/formula.hpp"

// The first coordinate and the first field of any problem.
inline constexpr jetpinn::Coordinate t{0};
inline const jetpinn::Field u{0};
