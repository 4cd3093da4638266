// The rewrites of `simplify`, by file. Each returns a replacement for its op, or nothing. None sees
// an op with an empty tensor, and none makes what `legalize` removes.
#pragma once

#include "ir/pass_context.h"
#include "simplify/sweep.h"

namespace meshwright::rules {

/// Whether `op` works on whole tensors that will be sharded.
bool isOnMesh(Operation* op);

// constants.cpp
/// Data movement of a constant that needs no evaluation.
Value moveConstant(Operation* op, TensorBuilder& build);
/// Evaluates a small op on constants.
Value foldConstant(Operation* op, TensorBuilder& build);

// arithmetic.cpp
Value simplifyArithmetic(PointwiseOp op, TensorBuilder& build);

// shapes.cpp
/// Computes before broadcasting, and without dimensions of size 1.
Value shrinkPointwise(PointwiseOp op, TensorBuilder& build);
Value simplify(IotaOp op, TensorBuilder& build);
Value simplify(ReshapeOp op, TensorBuilder& build);
Value simplify(TransposeOp op, TensorBuilder& build);
Value simplify(BroadcastOp op, TensorBuilder& build);
Value simplify(ReverseOp op, TensorBuilder& build);

// slices.cpp
Value simplify(SliceOp op, TensorBuilder& build);
Value simplify(PadOp op, TensorBuilder& build);
Value simplify(ConcatenateOp op, TensorBuilder& build);
Value simplify(DynamicSliceOp op, TensorBuilder& build);
Value simplify(DynamicUpdateSliceOp op, TensorBuilder& build);

// sparse_sums.cpp
/// Sums whose terms are mostly zero, as gradients of slices and gathers are.
Value simplifySparseSum(PointwiseOp op, TensorBuilder& build);
Value simplifySparseSum(ReduceOp op, TensorBuilder& build);

// small_updates.cpp
/// Applies a selection or a sum to the window of an update, where the rest would not change.
Value confineToUpdate(PointwiseOp op, TensorBuilder& build);

// indexing.cpp
Value simplify(GatherOp op, TensorBuilder& build);
Values simplify(ScatterOp op, TensorBuilder& build);
/// Whether each window of `op` lies inside the table, in the shape of the updates.
Value windowsInside(ScatterOp op, TensorBuilder& build);

// reductions.cpp
Values simplify(ReduceOp op, TensorBuilder& build);
Value simplify(ReduceWindowOp op, TensorBuilder& build);

// arg_extremes.cpp
Values separateArgExtreme(ReduceOp op, TensorBuilder& build);

// contractions.cpp
Value simplify(DotOp op, TensorBuilder& build);
Value simplify(ConvolutionOp op, TensorBuilder& build);
/// Has a dot or convolution write its result in the order that `op` wants.
Value transposeContraction(TransposeOp op, TensorBuilder& build);
/// Computes only the part of a dot that `op` takes.
Value sliceDot(SliceOp op, DotOp dot, TensorBuilder& build);

// sorts.cpp
Values simplify(SortOp op, TensorBuilder& build);
Values simplify(SortByKeyOp op, TensorBuilder& build);

// control_flow.cpp and hoisting.cpp. These take ops apart, so they spend their own fuel first.
Values simplify(WhileOp op, TensorBuilder& build, Fuel& fuel);
Values simplify(CaseOp op, TensorBuilder& build, Fuel& fuel);
/// Replaces the uses of carried values that never change, or that equal another. Returns whether
/// there were any.
bool forwardCarriedValues(WhileOp op, Fuel& fuel);
/// Moves invariant ops in front of the loop. Returns whether there were any.
bool hoistInvariants(WhileOp op, Fuel& fuel);

}  // namespace meshwright::rules
