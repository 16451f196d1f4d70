#pragma once

#include "space/attempt.hpp"

namespace jetpinn::space {

/// Solves slab after slab along the system's time, each one patch thick. Local goals do not bound
/// the error, so that is carried along, and the march is repeated more strictly if it ends too
/// large.
Outcome march(const Attempt& attempt);

}  // namespace jetpinn::space
