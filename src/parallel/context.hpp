#pragma once

#include <limits>

#include "jetpinn/placement.hpp"

namespace jetpinn::parallel {

/// Where the calling thread's launches and sums go.
struct Context {
  Placement placement;
  int most_workers = std::numeric_limits<int>::max();
};

/// That of the innermost `Scope`; outside any, this process alone on the host.
const Context& context();

class Scope {
 public:
  /// Keeps a reference.
  explicit Scope(const Context& context);
  /// For work that is one rank's own affair.
  Scope();
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  const Context* outer_;
};

}  // namespace jetpinn::parallel
