#pragma once

#include <jetpinn/summary.hpp>

inline constexpr double duration = 0.5;

/// Finds the diffusivity k of a rod on [0, 1] that starts at sin(πx), with both ends held at 0.
jetpinn::Summary fit_diffusivity(jetpinn::Readings readings, const jetpinn::Options& options);
