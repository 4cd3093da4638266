#include "cluster/block_graph.h"
#include "fuse/passes.h"
#include "ir/builder.h"

namespace meshwright {
namespace {

/// Smaller reductions are not worth a second pass.
constexpr int64_t kSplitElements = 1 << 16;
/// The aim for one block, which stays in cache while other stages use it.
constexpr int64_t kBlockElements = 1 << 14;
/// With fewer rows in a block, the partial results are too large a share of the input.
constexpr int64_t kFewestBlockRows = 16;
/// Blocks grow until the partial results have no more elements than this.
constexpr int64_t kMostPartials = 1 << 22;
constexpr int64_t kAmpleBatch = 8;
/// A wider row is summed in strips, and a long walk down a strip defeats the hardware's prefetcher.
constexpr int64_t kWideRow = 128;

/// A divisor of `rows` near `wanted` if there is one, so that no rows are left over.
int64_t chooseBlockRows(int64_t rows, int64_t wanted) {
  for (int64_t distance = 0; distance <= wanted / 2; ++distance) {
    for (int64_t candidate : {wanted - distance, wanted + distance}) {
      if (rows % candidate == 0) return candidate;
    }
  }
  return wanted;
}

/// `like`'s reduction, applied to other values.
ValueRange reduceLike(TensorBuilder& build, ReduceOp like, ValueRange inputs, ValueRange inits,
                      ArrayRef<int64_t> dimensions) {
  Dimensions shape(shapeOf(inputs[0]));
  for (int64_t d : llvm::reverse(dimensions)) shape.erase(shape.begin() + d);
  SmallVector<Type> types;
  for (Value input : inputs) types.push_back(typeOf(input).clone(shape));
  auto op = build.create<ReduceOp>(types, inputs, inits, dimensions);
  mlir::IRMapping mapping;
  like.getBody().cloneInto(&op.getBody(), mapping);
  return op.getResults();
}

/// The input as [batch, rows, row shape...], where the rows are the first reduced dimensions.
struct View {
  int64_t batch, rows;
  ArrayRef<int64_t> rowShape;
};

View viewOf(ReduceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  auto isReduced = [&](int64_t d) { return llvm::is_contained(op.getDimensions(), d); };
  int64_t first = 0, rank = std::ssize(shape);
  while (first < rank && (shape[first] == 1 || !isReduced(first))) ++first;
  int64_t end = first;
  while (end < rank && (shape[end] == 1 || isReduced(end))) ++end;
  return {productOf(shape.take_front(first)), productOf(shape.slice(first, end - first)),
          shape.drop_front(end)};
}

void split(ReduceOp op, Fuel& fuel) {
  auto [batch, rows, rowShape] = viewOf(op);
  int64_t rowElements = productOf(rowShape);
  int64_t reducedPerRow = batch * rowElements / countOf(op.getResult(0));
  int64_t wanted = std::max({kBlockElements / rowElements, kFewestBlockRows / reducedPerRow,
                             rows * countOf(op.getResult(0)) / kMostPartials, int64_t{1}});
  // A batch gives the workers rows already, but rounding errors still grow along a long sum.
  bool walksColumns = rowElements / reducedPerRow >= kWideRow;
  int64_t fewestBlocks = batch < kAmpleBatch || walksColumns ? 4 : 64;
  if (rows * rowElements < kSplitElements || rows < fewestBlocks * wanted || !fuel.spend()) return;
  int64_t blockRows = chooseBlockRows(rows, wanted), blocks = rows / blockRows;

  mlir::OpBuilder builder(op);
  TensorBuilder build(builder, op.getLoc());
  SmallVector<Value> identities(op.getInits());
  if (std::optional<PointwiseKind> combiner = combinerOf(op.getBody())) {
    identities = {build.identity(*combiner, elementOf(op.getResult(0)))};
  }
  Dimensions withinBlock = {2};
  int64_t leading = rankOf(op.getInputs()[0]) - std::ssize(rowShape);
  for (int64_t d : op.getDimensions()) {
    if (d >= leading) withinBlock.push_back(d - leading + 3);
  }
  auto reduceBlocks = [&](int64_t firstRow, int64_t count, int64_t rowsInEach) {
    Dimensions flat = {batch, rows}, blocked = {batch, count, rowsInEach};
    llvm::append_range(flat, rowShape);
    llvm::append_range(blocked, rowShape);
    SmallVector<Value> inputs;
    for (Value input : op.getInputs()) {
      Value part = build.sliceAlong(build.reshape(input, flat), 1, firstRow, count * rowsInEach);
      inputs.push_back(build.reshape(part, blocked));
    }
    return reduceLike(build, op, inputs, identities, withinBlock);
  };

  SmallVector<Value> partials(reduceBlocks(0, blocks, blockRows));
  if (int64_t covered = blocks * blockRows; covered < rows) {
    for (auto [partial, rest] : llvm::zip(partials, reduceBlocks(covered, 1, rows - covered))) {
      partial = build.concatenate({partial, rest}, 1);
    }
  }
  for (auto [result, total] :
       llvm::zip(op.getResults(), reduceLike(build, op, partials, op.getInits(), {1}))) {
    result.replaceAllUsesWith(build.reshape(total, shapeOf(result)));
  }
  op.erase();
}

}  // namespace

LogicalResult splitReductions(FuncOp function, PassContext& context) {
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (ReduceOp op : llvm::make_early_inc_range(block.getOps<ReduceOp>()))
      split(op, context.fuel);
  });
  return success();
}

}  // namespace meshwright
