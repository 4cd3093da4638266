// The values of a function that depend on none of its arguments.
#pragma once

#include <vector>

#include "ir/ops.h"
#include "support/status.h"

namespace meshwright {

/// It knows only the ops that were there when it was made, whose operands must not change.
class FixedValues {
 public:
  explicit FixedValues(FuncOp function);

  bool contains(Value value) const { return facts_.contains(value.getDefiningOp()); }

  /// The constant of floats that `value` is mostly made from. Null unless the program stores as
  /// many floats for it as it has elements, which it does not for a broadcast or for scaled
  /// integers.
  ConstantOp storageOf(Value value) const;

  Result<std::vector<double>> evaluate(Value value) const;

 private:
  struct Facts {
    size_t position = 0;
    ConstantOp largest;
    int64_t storedFloats = 0;
  };

  llvm::DenseMap<Operation*, Facts> facts_;
};

}  // namespace meshwright
