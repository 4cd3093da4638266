#include "tensorflow/lowering/control_flow/regions.h"

namespace meshwright::tf {

DraftRegion::DraftRegion(NodeLowering& op, mlir::TypeRange arguments) : op_(op) {
  region_.emplaceBlock().addArguments(arguments,
                                      SmallVector<mlir::Location>(arguments.size(), op.location()));
}

DraftRegion::~DraftRegion() {
  if (region_.empty()) return;
  region_.walk([&](ReshapeOp length) { op_.function().lists.erase(length); });
  op_.function().known().forget();
}

void DraftRegion::moveTo(mlir::Region& destination, ValueRange yielded) {
  append([&] { op_.create<YieldOp>(yielded); });
  destination.takeBody(region_);
}

bool areEqual(NodeLowering& op, Value first, Value second) {
  if (first.getType() != second.getType()) return false;
  if (storageOf(first) == storageOf(second)) return true;
  KnownValues& known = op.function().known();
  const mlir::DenseElementsAttr elements = known.elementsOf(first);
  return elements && elements == known.elementsOf(second);
}

Value truthOf(NodeLowering& op, Value condition) {
  const Type boolean = op.ops().getI1Type();
  if (rankOf(condition) > 0) return op.integers(countOf(condition) > 0, {}, boolean);
  if (isBool(elementOf(condition))) return condition;
  return op.term(condition).apply(PointwiseKind::Ne, 0).value();
}

}  // namespace meshwright::tf
