#pragma once

#include <vector>

#include "jetpinn/problem.hpp"
#include "loss/model.hpp"

namespace jetpinn::training {

/// Gives a fresh model's fields an offset and a scale: from the readings and conditions where these
/// say something, and otherwise from the change that the equations imply.
void guess_field_scales(const Problem& problem, loss::Model& model);

/// Takes offsets and scales from the fields as they now are, and keeps the fields unchanged.
void rescale_fields(const Domain& domain, loss::Model& model);

/// The model's unknowns, with each positive one that is far too large or small to balance the rest
/// of its equations moved to where it does.
std::vector<double> balanced_unknowns(const Problem& problem, const loss::Model& model);

}  // namespace jetpinn::training
