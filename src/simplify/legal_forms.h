// The rewrites of `legalize`, by file. Each returns a replacement for its op, or nothing.
#pragma once

#include "simplify/sweep.h"

namespace meshwright {

// empty_tensors.cpp
bool hasEmptyTensor(Operation* op);
/// What an op with an empty operand or result means.
Values removeEmptyTensors(Operation* op, TensorBuilder& build);

// element_types.cpp
/// Computes in a type that there are kernels for, with conversions around.
Values legalizeElementTypes(Operation* op, TensorBuilder& build);

// serial_folds.cpp
bool canFoldSerially(Operation* op);
/// A loop that runs the op's body, whatever that holds, once for each element.
Values foldSerially(Operation* op, TensorBuilder& build);

// complex_numbers.cpp
Value expandComplex(PointwiseOp op, TensorBuilder& build);

}  // namespace meshwright
