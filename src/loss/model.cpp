#include "loss/model.hpp"

#include <cmath>

namespace jetpinn::loss {

std::vector<double> Model::unknown_values(const double* from) const {
  const double* parameter = (from != nullptr ? from : parameters.data()) + weight_count();
  std::vector<double> values;
  values.reserve(unknowns.size());
  for (const problem::UnknownMap& unknown : unknowns) values.push_back(unknown.value(*parameter++));
  return values;
}

problem::Unknowns Model::own_unknowns() const {
  return {unknowns, {parameters.begin() + weight_count(), parameters.end()}};
}

void Model::set_unknowns(const std::vector<double>& values) {
  for (std::size_t k = 0; k < unknowns.size(); ++k) {
    parameters[weight_count() + k] = unknowns[k].parameter(values[k]);
  }
}

}  // namespace jetpinn::loss
