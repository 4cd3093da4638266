#include "fuse/kernel_summary.h"

#include "fuse/fusion_anatomy.h"
#include "ir/external_call_op.h"

namespace meshwright {
namespace {

void collectOps(Operation* op, llvm::SmallVectorImpl<Operation*>& ops) {
  if (!isa<FusionOp, TiledOp>(op)) return ops.push_back(op);
  for (Operation& inner : op->getRegion(0).front().without_terminator()) collectOps(&inner, ops);
}

}  // namespace

StringRef nameOf(Operation* op) {
  if (auto call = dyn_cast<ExternalCallOp>(op)) return call.getTarget();
  auto pointwise = dyn_cast<PointwiseOp>(op);
  return pointwise ? stringifyPointwiseKind(pointwise.getKind()) : op->getName().stripDialect();
}

StringRef kindOfKernel(Operation* kernel) {
  if (auto fusion = dyn_cast<FusionOp>(kernel)) {
    Operation* anchor = anchorOf(fusion);
    if (!anchor) return "elementwise";
    return isa<ReduceOp, DotOp>(anchor) ? "reduction" : nameOf(anchor);
  }
  if (isa<DotOp>(kernel)) return "matmul";
  if (isa<ExternalCallOp>(kernel)) return "call";
  return isa<SortByKeyOp>(kernel) ? "sort" : nameOf(kernel);
}

SmallVector<Operation*> tellingOpsOf(Operation* kernel) {
  SmallVector<Operation*> ops;
  collectOps(kernel, ops);
  if (!llvm::all_of(ops, isIncidental)) llvm::erase_if(ops, isIncidental);
  return ops;
}

std::vector<Shape> shapesOf(ValueRange values) {
  std::vector<Shape> shapes;
  for (Value value : values) shapes.push_back(toShape(value.getType()));
  return shapes;
}

}  // namespace meshwright
