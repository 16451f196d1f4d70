#pragma once

#include <vector>

#include "jetpinn/options.hpp"

/// Two networks, mixed and summed derivatives, every kind of unknown and every kind of term.
jetpinn::Problem tangle();
jetpinn::Options options_for(jetpinn::GradientMode mode, jetpinn::Activation activation, bool scale,
                             jetpinn::Precision precision = jetpinn::Precision::float64);

std::vector<double> jostled(std::vector<double> parameters);
/// In size.
double largest(const std::vector<double>& values);
