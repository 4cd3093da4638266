// Building the regions of loops and branches, apart from the op that may later take them.
#pragma once

#include <memory>

#include "tensorflow/lowering/node_lowering.h"

namespace meshwright::tf {

/// One block, which may use values from where the builder is. Unless an op takes it, it is erased.
class DraftRegion {
 public:
  DraftRegion(NodeLowering& op, mlir::TypeRange arguments);
  DraftRegion(const DraftRegion&) = delete;
  DraftRegion& operator=(const DraftRegion&) = delete;
  ~DraftRegion();

  mlir::Region& region() { return region_; }
  ValueRange arguments() { return region_.getArguments(); }

  /// Calls `build()` with the builder at the end of the block.
  template <typename Build>
  auto append(const Build& build) {
    const mlir::OpBuilder::InsertionGuard guard(op_.ops());
    op_.ops().setInsertionPointToEnd(&region_.front());
    return build();
  }

  void moveTo(mlir::Region& destination, ValueRange yielded);

 private:
  NodeLowering& op_;
  mlir::Region region_;
};

/// Whether the two are known to be equal.
bool areEqual(NodeLowering& op, Value first, Value second);

/// TensorFlow's rule for conditions: a scalar is true unless zero, and any other unless empty.
Value truthOf(NodeLowering& op, Value condition);

Values lowerWhile(NodeLowering& op);

}  // namespace meshwright::tf
