// What reports and profiles call ops and kernels.
#pragma once

#include "ir/ops.h"

namespace meshwright {

/// For example `tanh` or `dot`.
StringRef nameOf(Operation* op);

/// For example `elementwise`, `reduction` or `matmul`.
StringRef kindOfKernel(Operation* kernel);

/// Whether `op` only supplies or repeats numbers, and so tells a reader nothing.
inline bool isIncidental(Operation* op) {
  return isa<ConstantOp, BroadcastOp, ReshapeOp, UninitializedOp>(op) || op->getNumResults() == 0;
}

/// The ops of a kernel in order, without the incidental ones unless it has no others. What a
/// reduction or a sort does with single elements is not among them.
SmallVector<Operation*> tellingOpsOf(Operation* kernel);

std::vector<Shape> shapesOf(ValueRange values);

}  // namespace meshwright
