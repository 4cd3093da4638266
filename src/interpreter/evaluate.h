// The meaning of each `mw` op, given its operands' values in order. The ops must be verified.
#pragma once

#include "interpreter/array.h"
#include "ir/attention_op.h"

namespace meshwright::interpreter {

using Operands = ArrayRef<Array>;

/// Each runs code that uses no value from outside it.
Arrays evaluateOp(Operation* op, Operands in);
Arrays evaluateRegion(mlir::Region& region, Operands arguments);

// pointwise.cpp
Array evaluate(ConstantOp op, Operands in);
Array evaluate(UninitializedOp op, Operands in);
Array evaluate(IotaOp op, Operands in);
Array evaluate(PointwiseOp op, Operands in);

// movement.cpp
Array evaluate(BroadcastOp op, Operands in);
Array evaluate(TransposeOp op, Operands in);
Array evaluate(ReshapeOp op, Operands in);
Array evaluate(ReverseOp op, Operands in);
Array evaluate(SliceOp op, Operands in);
Array evaluate(PadOp op, Operands in);
Array evaluate(ConcatenateOp op, Operands in);
Array evaluate(DynamicSliceOp op, Operands in);
Array evaluate(DynamicUpdateSliceOp op, Operands in);
Array evaluate(GatherOp op, Operands in);
Arrays evaluate(ScatterOp op, Operands in);

// reductions.cpp
Arrays evaluate(ReduceOp op, Operands in);
Arrays evaluate(ReduceWindowOp op, Operands in);
Array evaluate(SelectAndScatterOp op, Operands in);
Array evaluate(ScanOp op, Operands in);

// linear_algebra.cpp
Array evaluate(DotOp op, Operands in);
Array evaluate(ConvolutionOp op, Operands in);
Array evaluate(FftOp op, Operands in);
Array evaluate(CholeskyOp op, Operands in);
Array evaluate(TriangularSolveOp op, Operands in);

// attention.cpp
Array evaluate(AttentionOp op, Operands in);
Arrays evaluate(AttentionGradientOp op, Operands in);

// ordering.cpp
Arrays evaluate(SortOp op, Operands in);
Arrays evaluate(SortByKeyOp op, Operands in);
Arrays evaluate(TopKOp op, Operands in);

}  // namespace meshwright::interpreter
