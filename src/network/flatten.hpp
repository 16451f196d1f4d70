#pragma once

#include <vector>

#include "jetpinn/detail/flat_model.hpp"
#include "jets/plan.hpp"
#include "network/network.hpp"

namespace jetpinn::network {

template <class T>
const T* upload(const Upload& to, const std::vector<T>& values) {
  return static_cast<const T*>(to(values.data(), values.size() * sizeof(T)));
}

/// The weights' offsets count from the network's own first.
std::vector<Level> levels_of(const Network& network);

/// `rule` is the plan's, already uploaded.
FlatNetwork flatten(const Network& network, const jets::Plan& plan, const void* rule, int dimension,
                    const Upload& to);

}  // namespace jetpinn::network
