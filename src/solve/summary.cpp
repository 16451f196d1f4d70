#include "jetpinn/summary.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "jetpinn/error.hpp"

namespace jetpinn {

const char* name(Verdict verdict) {
  constexpr std::array names{"converged", "not_identifiable", "misfit", "not_converged"};
  return names.at(static_cast<std::size_t>(verdict));
}

const Estimate& Summary::operator[](const std::string& name) const {
  for (const auto* list : {&unknowns, &derived}) {
    const auto found = std::find_if(list->begin(), list->end(),
                                    [&](const Estimate& known) { return known.name == name; });
    if (found != list->end()) return *found;
  }
  throw InputError(fmt::format("there is no unknown or derived quantity '{}'", name));
}

}  // namespace jetpinn
