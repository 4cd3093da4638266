#pragma once

#include <span>
#include <vector>

#include "tensorflow/lowering/lower.h"
#include "tensorflow/model/model.h"

namespace meshwright::tf {

enum class VariablesAs : uint8_t {
  /// `main` takes the inputs and returns the outputs. Updates last until it returns.
  Constants,
  /// `main` also takes the variables, after the inputs, and returns the new values of those that it
  /// writes, after the outputs.
  Arguments,
};

struct LoweredModel : Lowered {
  /// For each result after the outputs, which of the model's variables it updates.
  std::vector<int> updatedVariables;
};

/// `inputShapes` may be empty if the inputs have no unknown dimensions. The error lists all the ops
/// that cannot be compiled.
Result<LoweredModel> lowerModel(const Model& model, std::span<const Shape> inputShapes,
                                VariablesAs variables, mlir::MLIRContext& context,
                                const LowerOptions& options = {});

}  // namespace meshwright::tf
