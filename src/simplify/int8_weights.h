#pragma once

#include "ir/ops.h"
#include "ir/pass_context.h"

namespace meshwright {

/// Has dots, convolutions and gathers read 8-bit integers, where they were given those converted to
/// floats and perhaps scaled. The floats are then never stored.
///
///   dot(x, convert(q) * broadcast(s))  ->  dot(x, q) * broadcast(s)
///
/// A scale that varies along summed dimensions multiplies `x` instead. One that varies along both
/// kinds stays where it is. It runs after `legalize`, which would convert the integers again.
LogicalResult readInt8Weights(FuncOp function, PassContext& context);

}  // namespace meshwright
