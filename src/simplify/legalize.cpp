#include "simplify/building.h"
#include "simplify/legal_forms.h"
#include "simplify/passes.h"

namespace meshwright {
namespace {

bool hasElementRegions(Operation* op) {
  return isa<ReduceOp, ReduceWindowOp, ScanOp, ScatterOp, SelectAndScatterOp, SortOp>(op);
}

bool isCombiner(PointwiseOp op) {
  return hasElementRegions(op->getParentOp()) && combinerOf(*op->getParentRegion()) &&
         op->getBlock()->getOperations().size() == 2;
}

/// Computes every branch, and selects among the results.
Values selectAmongBranches(CaseOp op, TensorBuilder& build) {
  Value index = op.getIndex();
  Values results = inlineRegion(build, op.getBranches().back());
  for (auto [number, branch] : llvm::enumerate(op.getBranches().drop_back())) {
    Value taken = build.apply(PointwiseKind::Eq, index, build.splatBits(typeOf(index), number));
    for (auto [result, value] : llvm::zip(results, inlineRegion(build, branch))) {
      result = build.select(fill(build, taken, value), value, result);
    }
  }
  return results;
}

/// Makes straight-line code of an element region.
class RegionFlattener : public Sweep {
  Values rewrite(Operation* op, TensorBuilder& build) override {
    if (isa<BarrierOp>(op)) return op->getOperands();
    auto branch = dyn_cast<CaseOp>(op);
    return branch && mlir::isMemoryEffectFree(op) ? selectAmongBranches(branch, build) : Values();
  }
};

LogicalResult legalizeElementRegions(Operation* op) {
  for (mlir::Region& region : op->getRegions()) {
    if (isScalarArithmetic(region)) continue;
    RegionFlattener().run(region);
    PassContext unlimited;
    simplifyRegion(region, unlimited);
    if (canFoldSerially(op)) continue;
    for (Operation& inner : region.front().without_terminator()) {
      if (isScalarArithmetic(inner)) continue;
      return mlir::emitError(inner.getLoc())
             << "unsupported " << inner.getName().stripDialect() << " in the body of a "
             << op->getName().stripDialect() << ", which may hold only arithmetic on scalars";
    }
  }
  return success();
}

class Legalizer : public Sweep {
  Values rewrite(Operation* op, TensorBuilder& build) override {
    if (op->getNumResults() == 0 || isa<ConstantOp, WhileOp, CaseOp>(op)) return {};
    if (hasEmptyTensor(op)) return removeEmptyTensors(op, build);
    if (canFoldSerially(op) && !isScalarArithmetic(op->getRegion(0)))
      return foldSerially(op, build);
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise) return legalizeElementTypes(op, build);
    if (!isComplex(elementOf(pointwise)) && !isComplex(elementOf(op->getOperand(0)))) return {};
    return isCombiner(pointwise) ? Values() : replacementOf(expandComplex(pointwise, build));
  }
};

}  // namespace

LogicalResult legalize(FuncOp function, PassContext&) {
  eraseDeadOps(function.front());
  mlir::WalkResult walk = function.walk([](Operation* op) -> mlir::WalkResult {
    return hasElementRegions(op) ? legalizeElementRegions(op) : success();
  });
  if (walk.wasInterrupted()) return failure();
  if (Legalizer().run(function.getBody())) eraseDeadOps(function.front());
  return success();
}

}  // namespace meshwright
