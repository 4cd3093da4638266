// Which values of a block get memory, and which are recomputed by the loops that read them.
#pragma once

#include "ir/ops.h"
#include "ir/pass_context.h"

namespace meshwright {

struct Inlining {
  /// Ops that a fusion computes into memory: anchors, and elemental ops that must or should be.
  llvm::DenseSet<Operation*> roots;
  /// Ops that every fusion that needs them computes for itself. A broadcast may also be a root.
  llvm::DenseSet<Operation*> inlined;
  /// Ops whose results something other than a fusion's arithmetic needs in memory.
  llvm::DenseSet<Operation*> demanded;
};

Inlining decideInlining(mlir::Block& block, Fuel& fuel);

/// Whether `op` takes no arithmetic and reads no more than its operand's memory as it lies, so that
/// it is always better repeated than stored.
bool isAlwaysInlined(Operation* op);

/// Whether `op` takes a small part of its first operand.
bool readsSmallWindow(Operation* op);

}  // namespace meshwright
