// The passes that group ops into kernels, in the order in which they run.
#pragma once

#include "ir/ops.h"
#include "ir/pass_context.h"

namespace meshwright {

/// Makes dots of 1x1 convolutions and their gradients, which can then join tiled kernels.
LogicalResult convolutionsAsDots(FuncOp function, PassContext& context);

/// Where a loop only adds up thin products, as a recurrent network's gradient does, has it stack
/// their operands instead, and multiplies the stacks once:
///
///   for t: w += dot(x[t], y[t])  ->  for t: xs[t] = x[t], ys[t] = y[t];  w += dot(xs, ys)
LogicalResult stackLoopProducts(FuncOp function, PassContext& context);

/// A loop that multiplies each item of a sequence by one matrix, as a recurrent layer does its
/// inputs, gets one tall product ahead of it. Not under a memory budget.
LogicalResult batchLoopProducts(FuncOp function, PassContext& context);

/// Rewrites the ops that have no kernel of their own: barriers vanish, `select_and_scatter`
/// becomes a window reduction and a scatter, and a concatenation of many pieces becomes updates in
/// place. Dead ops are erased.
LogicalResult decompose(FuncOp function, PassContext& context);

/// Makes one `mw.attention` of two dots with a softmax between them, and one
/// `mw.attention_gradient` of their derivative, if nothing else uses the scores. Other forms of
/// attention are left to `tileStages`.
LogicalResult fuseAttention(FuncOp function, PassContext& context);

/// Spells out the small Cholesky factorisations and triangular solves of loops as arithmetic, which
/// is compiled into the loop.
LogicalResult expandSmallSystems(FuncOp function, PassContext& context);

/// Gives the float matmul kernel the large products of small integers, whose sums it gets exactly.
LogicalResult floatIntegerDots(FuncOp function, PassContext& context);

/// Saves passes over the tables of updates. One whose every row a loop overwrites is not filled
/// first, and an update of most of a table from its own elements becomes one pass that writes all.
LogicalResult streamlineUpdates(FuncOp function, PassContext& context);

/// Turns the dots that generated loops do better (small, integer, or with little reuse) into a
/// product and a sum, and lays out the others so that the matmul kernel takes them.
LogicalResult lowerDots(FuncOp function, PassContext& context);

/// Splits long reductions in two, so that the first part divides into rows and sums lose less:
///
///   sum(x: 4096x1024, 0)  ->  sum(sum(reshape(x): 256x16x1024, 1), 0)
LogicalResult splitReductions(FuncOp function, PassContext& context);

/// Gives each worker a table of its own for its share of a scatter, and combines the tables, where
/// the updates far outnumber the elements and their order is free. Not under a memory budget.
LogicalResult splitScatters(FuncOp function, PassContext& context);

/// Puts every op that generated code computes into an `mw.fusion`. Values that are not worth
/// storing are recomputed by their readers, and fusions that walk the same elements merge.
LogicalResult fuseLoops(FuncOp function, PassContext& context);

/// Groups fusions and dots that work row by row into `mw.tiled`. This is how softmax, a
/// normalisation or attention reads its input once and stores no large intermediate.
LogicalResult tileStages(FuncOp function, PassContext& context);

/// Marks the slices that need no copy; see `views.h`. Not under a memory budget.
LogicalResult findViews(FuncOp function, PassContext& context);

/// With `PassContext::annotate`, why an op did not join the one that it reads from.
inline constexpr llvm::StringLiteral kRefusalAttribute = "mw.apart";

}  // namespace meshwright
