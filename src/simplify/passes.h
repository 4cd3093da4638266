// The passes that bring an imported program into the form that fusion expects.
#pragma once

#include "ir/ops.h"
#include "ir/pass_context.h"

namespace meshwright {

/// Removes what later passes do not handle. It is mandatory, and spends no fuel. Afterwards, and
/// still after `simplify`:
///
/// - Only constants, control flow and the function's boundary have empty tensors.
/// - Complex numbers meet only `real`, `imag`, `complex`, `select`, data movement, transforms and
///   factorisations, and the `add`, `mul`, `max` or `min` that is the whole of a combiner.
/// - An iota is `i32` or `i64`.
/// - A dot is `f32` with operands of `f32`, `f16` or `bf16`; or all `f64`; or all of one integer or
///   boolean type. A convolution is all `f32`, `f64`, `i32` or `i64`.
/// - Factorisations and solves, and sums and products along dimensions, use no float below `f32`.
/// - `top_k` takes floats of 16 bits or more, or integers of 8 bits or more.
/// - Element regions hold only scalar constants and scalar pointwise ops.
LogicalResult legalize(FuncOp function, PassContext& context);

/// Removes dead and repeated work, folds small constants and puts ops in canonical form; `rules.h`
/// lists how. Results change by no more than reordered sums and a few ULP, and NaN, infinity and
/// signed zero are kept. Each rewrite spends fuel. Nothing looks through `mw.barrier`.
LogicalResult simplify(FuncOp function, PassContext& context);

/// Writes on each loop what is known of its trip count, which fusion will hide.
LogicalResult noteTripCounts(FuncOp function, PassContext& context);

/// `simplify` for the ops of one region.
void simplifyRegion(mlir::Region& region, PassContext& context);

}  // namespace meshwright
