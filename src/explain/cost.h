#pragma once

#include "driver/compile.h"

namespace meshwright {

/// What the kernels of one device do in a run, by the conventions of a profile. A loop of unknown
/// length counts once, and so does every branch.
struct RunCost {
  double operations = 0, bytes = 0;
};

/// Makes every decision that `compile` would, but generates no code.
Result<RunCost> estimateCost(std::string_view source, const CompileOptions& options);

}  // namespace meshwright
