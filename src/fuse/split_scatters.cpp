#include "cluster/block_graph.h"
#include "fuse/passes.h"
#include "simplify/building.h"
#include "simplify/matching.h"

namespace meshwright {
namespace {

/// Fewer updates are done before another worker has started.
constexpr int64_t kFewestUpdates = 1 << 16;
/// The updates for each element of a partial table that pay for filling and combining it.
constexpr int64_t kUpdatesPerElement = 8;

void split(ScatterOp op, PassContext& context) {
  std::optional<PointwiseKind> combiner = combinerOf(op.getBody());
  Value table = op.getTables()[0], updates = op.getUpdates()[0];
  Type element = elementOf(table);
  bool roundsCoarsely = isFloat(element) && bytesOf(element) < 4;
  // A batch gives the workers rows already.
  bool batched = !positionsIn(op.getIndexDimensions(), op.getWindowDimensions()).empty();
  if (!combiner || roundsCoarsely || isComplex(element) || batched ||
      countOf(updates) < kFewestUpdates || op.getIndexDimensions().empty()) {
    return;
  }
  int64_t along = op.getIndexDimensions()[0], length = shapeOf(updates)[along];
  int64_t parts =
      std::min<int64_t>(context.workers, countOf(updates) / countOf(table) / kUpdatesPerElement);
  while (parts > 1 && length % parts != 0) --parts;
  if (parts < 2 || !context.fuel.spend()) return;

  mlir::OpBuilder builder(op);
  TensorBuilder build(builder, op.getLoc());
  auto inParts = [&](Value value, int64_t dimension) {
    Dimensions shape(shapeOf(value));
    shape[dimension] /= parts;
    shape.insert(shape.begin() + dimension, parts);
    return build.reshape(value, shape);
  };
  Dimensions shape = {parts}, starts, indexDimensions = {along}, windowDimensions = {along};
  llvm::append_range(shape, shapeOf(table));
  for (int64_t d : op.getStartDimensions()) starts.push_back(d + 1);
  for (int64_t d : op.getIndexDimensions()) indexDimensions.push_back(d + (d >= along));
  for (int64_t d : op.getWindowDimensions()) windowDimensions.push_back(d + (d >= along));

  Value blank = build.broadcast(build.identity(*combiner, element), shape, {});
  Values operands = {blank, inParts(op.getIndices(), 0), inParts(updates, along)};
  auto partials = cast<ScatterOp>(rebuild(build, op, operands, blank.getType()));
  partials.setStartDimensions(starts);
  partials.setIndexDimensions(indexDimensions);
  partials.setWindowDimensions(windowDimensions);
  Value combined = build.reduce(*combiner, partials.getResult(0), {0});
  op.getResult(0).replaceAllUsesWith(build.apply(*combiner, table, combined));
  op.erase();
}

}  // namespace

LogicalResult splitScatters(FuncOp function, PassContext& context) {
  if (context.memoryBudget) return success();
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (ScatterOp op : llvm::make_early_inc_range(block.getOps<ScatterOp>())) split(op, context);
  });
  return success();
}

}  // namespace meshwright
