#pragma once

#include "jetpinn/error.hpp"
#include "jetpinn/functor.hpp"
#include "jetpinn/output.hpp"
#include "jetpinn/priors.hpp"
#include "jetpinn/problem.hpp"
#include "jetpinn/problem_file.hpp"
#include "jetpinn/runtime.hpp"
#include "jetpinn/solve.hpp"
#include "jetpinn/table.hpp"
#include "jetpinn/training_loss.hpp"
