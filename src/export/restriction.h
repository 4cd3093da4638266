#pragma once

#include "ir/ops.h"

namespace meshwright {

/// Rewrites what `mw` allows and StableHLO or XLA does not, until each op has one counterpart:
///
/// - Dots, gathers and scatters have their dimensions in StableHLO's order.
/// - The operands of a dot or convolution have the result's element type, and no window is
/// reversed.
/// - There is no `scan`, no `sort_by_key`, and no arithmetic on an empty tensor.
/// - A reduction by one function starts from its identity.
/// - Each function takes a type that StableHLO defines it for.
void restrictToStablehlo(FuncOp function);

}  // namespace meshwright
