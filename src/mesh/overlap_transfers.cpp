// Both ends of a channel occur once, so moving them within their blocks reorders no messages.
#include "cluster/block_graph.h"
#include "ir/device_ops.h"
#include "mesh/passes.h"

namespace meshwright {
namespace {

void hastenSends(mlir::Block& block) {
  const auto sends = llvm::to_vector(block.getOps<SendOp>());
  // Backwards, so that the sends of one value keep their order.
  for (SendOp send : llvm::reverse(sends)) {
    Operation* producer = send.getInput().getDefiningOp();
    if (producer && producer->getBlock() == &block) {
      send->moveAfter(producer);
    } else {
      send->moveBefore(&block, block.begin());
    }
  }
}

/// A reshape reads nothing, and goes along.
void delayReceives(mlir::Block& block) {
  llvm::DenseSet<Operation*> delayed;
  auto deliver = [&](auto& self, Operation* user) -> void {
    for (Value value : valuesUsedBy(user)) {
      Operation* producer = value.getDefiningOp();
      if (!delayed.erase(producer)) continue;
      producer->moveBefore(user);
      self(self, producer);
    }
  };
  for (Operation& op : llvm::make_early_inc_range(block)) {
    if (isa<ReceiveOp>(op) ||
        (isa<ReshapeOp>(op) && delayed.contains(op.getOperand(0).getDefiningOp()))) {
      delayed.insert(&op);
    } else if (!delayed.empty()) {
      deliver(deliver, &op);
    }
  }
  // What is left has no reader, and its input may have moved past it.
  for (ReshapeOp reshape : llvm::to_vector(block.getOps<ReshapeOp>())) {
    if (delayed.contains(reshape)) reshape->moveBefore(block.getTerminator());
  }
}

}  // namespace

LogicalResult overlapTransfers(FuncOp function, PassContext& context) {
  if (!isPartOfProgram(function) || !context.fuel.spend()) return success();
  forEachControlBlock(function, [](mlir::Block& block) {
    hastenSends(block);
    delayReceives(block);
  });
  return success();
}

}  // namespace meshwright
