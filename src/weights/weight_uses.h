// Finds the weights of a function's dots, convolutions and lookups.
#pragma once

#include <vector>

#include "weights/fixed_values.h"

namespace meshwright {

struct WeightUse {
  mlir::OpOperand* operand;
  /// A fixed tensor of floats, and the ops that move or convert it on its way to the operand.
  Value weight;
  SmallVector<Operation*> path;
  /// The dimensions of the weight that run along the features of the user's result.
  Dimensions channels;
};

/// Lookups come first, and each kind is in the order of the program.
std::vector<WeightUse> findWeightUses(FuncOp function, const FixedValues& fixed);

/// The type in which `user` is to take its weight and compute: `f32`, unless it has `f64`.
Type workingTypeOf(Operation* user);

}  // namespace meshwright
