#include "fuse/passes.h"
#include "ir/builder.h"
#include "simplify/matching.h"
#include "simplify/ranges.h"
#include "simplify/sweep.h"

namespace meshwright {
namespace {

/// What the products ahead of one loop may take.
constexpr int64_t kMostBatchedBytes = 16 << 20;
/// With more rows, a trip's own product is already near the peak.
constexpr int64_t kMostRows = 32;
/// With a smaller matrix, the product is compiled into the loop and costs little.
constexpr int64_t kFewestMatrixElements = 1 << 12;

bool isOutside(WhileOp loop, Value value) {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

/// The op that takes `operand` as one item of a sequence with an item for each trip, or null.
DynamicSliceOp itemOf(WhileOp loop, int64_t trips, Value operand) {
  auto slice = storageOf(operand).getDefiningOp<DynamicSliceOp>();
  if (!slice || !isOutside(loop, slice.getInput()) || rankOf(slice) == 0) return nullptr;
  const ArrayRef<int64_t> whole = shapeOf(slice.getInput()), part = shapeOf(slice);
  return whole[0] == trips && part[0] == 1 && whole.drop_front() == part.drop_front() ? slice
                                                                                      : nullptr;
}

/// Computes `dot` for every item before the loop, if that is what its operand `side` is.
bool batchProduct(WhileOp loop, int64_t trips, DotOp dot, unsigned side, Fuel& fuel) {
  Value item = dot.getOperand(side), matrix = dot.getOperand(1 - side);
  DynamicSliceOp slice = itemOf(loop, trips, item);
  double products = 1;
  for (const Factor& factor : dot.getIndexSpace().factors) products *= factor.size;
  if (!slice || !isOutside(loop, matrix) || countOf(matrix) < kFewestMatrixElements ||
      products > static_cast<double>(kMostRows * countOf(matrix)) || !fuel.spend()) {
    return false;
  }
  auto afterTrips = [](int64_t first, ArrayRef<int64_t> rest, int64_t shift) {
    Dimensions all = {first};
    for (int64_t each : rest) all.push_back(each + shift);
    return all;
  };
  const ArrayRef<int64_t> factors[] = {dot.getLhsFactors(), dot.getRhsFactors()};
  const Dimensions itemFactors = afterTrips(0, factors[side], 1);
  const Dimensions matrixFactors = afterTrips(0, factors[1 - side], 1);

  mlir::OpBuilder builder(loop);
  TensorBuilder build(builder, dot.getLoc());
  Value items = build.reshape(slice.getInput(), afterTrips(trips, shapeOf(item), 0));
  Value all = build.create<DotOp>(dot.getType().clone(afterTrips(trips, shapeOf(dot), 0)), items,
                                  matrix, itemFactors, ArrayRef(matrixFactors).drop_front());
  builder.setInsertionPoint(dot);
  Value trip = slice.getStarts()[0];
  Values starts(rankOf(all), build.splatLike(trip, 0));
  starts[0] = trip;
  Value own = build.create<DynamicSliceOp>(dot.getType().clone(afterTrips(1, shapeOf(dot), 0)), all,
                                           starts);
  dot.replaceAllUsesWith(build.reshape(own, shapeOf(dot)));
  return true;
}

}  // namespace

LogicalResult batchLoopProducts(FuncOp function, PassContext& context) {
  if (context.memoryBudget) return success();
  function.walk([&](WhileOp loop) {
    const int64_t trips = tripCountOf(loop).value_or(0);
    if (trips < 2) return;
    int64_t room = kMostBatchedBytes / trips;
    bool changed = false;
    for (DotOp dot : loop.getBody().getOps<DotOp>()) {
      if (!isFloat(elementOf(dot)) || bytesOf(dot.getResult()) > room) continue;
      if (!batchProduct(loop, trips, dot, 0, context.fuel) &&
          !batchProduct(loop, trips, dot, 1, context.fuel)) {
        continue;
      }
      room -= bytesOf(dot.getResult());
      changed = true;
    }
    if (changed) eraseDeadOps(loop.getBody().front());
  });
  return success();
}

}  // namespace meshwright
