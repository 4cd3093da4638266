// Evaluation at compile time, for the arithmetic of shapes.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "ir/ops.h"

namespace meshwright::tf {

/// Evaluates on demand, and each op at most once.
class KnownValues {
 public:
  /// The elements of `value`, if it is small and follows from constants alone; or else null.
  mlir::DenseElementsAttr elementsOf(Value value);
  /// The same for integers and booleans.
  std::optional<Dimensions> integersOf(Value value);
  /// To be called once ops are erased, or their operands replaced.
  void forget() { elements_.clear(); }

 private:
  void evaluate(Operation* op);

  /// Null for a value found to be unknown.
  llvm::DenseMap<Value, mlir::DenseElementsAttr> elements_;
};

}  // namespace meshwright::tf
