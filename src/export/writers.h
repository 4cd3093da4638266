// The two forms of StableHLO. Each takes the function `main` after `restrictToStablehlo`, and
// writes the module that holds it.
#pragma once

#include <string>

#include "ir/ops.h"

namespace meshwright {

/// Ops are in their generic form, which changes least between releases.
std::string writeStablehloText(FuncOp main);

/// A portable artifact, which later releases of StableHLO are bound to read.
std::string writeStablehloBytecode(FuncOp main);

}  // namespace meshwright
