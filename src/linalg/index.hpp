#pragma once

#include <cstddef>

namespace jetpinn {

using Index = std::ptrdiff_t;

}  // namespace jetpinn
