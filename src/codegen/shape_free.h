// Spares JAX's eager programs a compilation for each new shape; see `runtime/shape_free_step.h`.
#pragma once

#include "codegen/stage_functions.h"
#include "memory/buffer_plan.h"

namespace meshwright {

/// Absent unless `fusion` is arithmetic on strided views, perhaps reduced, and is either flat or so
/// small that code for its own shape would save only microseconds.
std::optional<ShapeFreeStep> describeShapeFree(FusionOp fusion, const BufferPlan& plan,
                                               StageFunctions& functions);

}  // namespace meshwright
