#include <mlir/IR/IRMapping.h>

#include "cluster/block_graph.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/library_kernels.h"
#include "fuse/stage_rows.h"
#include "ir/builder.h"
#include "ir/transfer_ops.h"
#include "memory/passes.h"

namespace meshwright {
namespace {

/// Copying less takes a few cycles.
constexpr int64_t kFewestCopiedBytes = 2048;
/// The copies must be at least one part in this many of what the kernels read and write.
constexpr int64_t kTrafficPerCopy = 16;
/// Small kernels are compiled into the loop, and so would be compiled twice.
constexpr int64_t kMostKernels = 16;

bool isKernel(Operation& op) { return isa<FusionOp, TiledOp>(op) || libraryKernelOf(&op); }

bool isPlain(Operation& op) {
  return isKernel(op) || isa<ConstantOp, ReshapeOp, UninitializedOp, YieldOp>(op);
}

/// Whether the value that `slot` gets next cannot be computed where the present one lies. The
/// result of a precompiled kernel does not count, since its arithmetic dwarfs a copy.
bool needsCopy(mlir::BlockArgument slot) {
  Value next = storageOf(slot.getOwner()->getTerminator()->getOperand(slot.getArgNumber()));
  while (auto fusion = next.getDefiningOp<FusionOp>()) {
    SmallVector<Value> tables = updatedInputs(fusion);
    if (tables.empty()) break;
    next = storageOf(tables[cast<mlir::OpResult>(next).getResultNumber()]);
  }
  if (next == slot || next.getParentBlock() != slot.getOwner()) return false;
  auto result = dyn_cast<mlir::OpResult>(next);
  if (!result) return true;  // It moves from another slot.
  Operation* writer = result.getOwner();
  if (!llvm::is_contained(llvm::map_range(valuesUsedBy(writer), storageOf), slot)) return false;
  if (auto tiled = dyn_cast<TiledOp>(writer)) return !mayOverwrite(tiled, slot, result);
  auto fusion = dyn_cast<FusionOp>(writer);
  return fusion && !mayOverwrite(fusion, slot, result);
}

bool isWorthAlternating(WhileOp loop) {
  mlir::Block& body = loop.getBody().front();
  if (!llvm::all_of(body, isPlain) || !llvm::all_of(loop.getCondition().front(), isPlain) ||
      llvm::count_if(body, isKernel) > kMostKernels) {
    return false;
  }
  int64_t copied = 0, traffic = 0;
  for (mlir::BlockArgument slot : body.getArguments()) {
    if (needsCopy(slot)) copied += bytesOf(Value(slot));
  }
  for (Operation& op : llvm::make_filter_range(body, isKernel)) {
    int64_t written = 0;
    for (Value result : op.getResults()) written += bytesOf(result);
    auto fusion = dyn_cast<FusionOp>(op);
    // An update touches little of its table, and a nest little of one that dwarfs its results.
    if (fusion && !updatedInputs(fusion).empty()) continue;
    traffic += written;
    for (Value read : valuesUsedBy(&op))
      traffic += fusion && !anchorOf(fusion) ? std::min(bytesOf(read), written) : bytesOf(read);
  }
  return copied >= kFewestCopiedBytes && copied * kTrafficPerCopy >= traffic;
}

/// Repeats the ops of `region` at the builder's place, and returns what they yield.
SmallVector<Value> repeat(mlir::Region& region, ValueRange arguments, mlir::OpBuilder& builder) {
  mlir::IRMapping copies;
  copies.map(region.getArguments(), arguments);
  auto ops = llvm::to_vector(llvm::make_pointer_range(region.front().without_terminator()));
  for (Operation* op : ops) builder.clone(*op, copies);
  return llvm::map_to_vector(yieldedBy(region),
                             [&](Value value) { return copies.lookupOrDefault(value); });
}

/// The second trip, taken only if the loop's condition still holds.
SmallVector<Value> repeatIfUnfinished(WhileOp loop, ValueRange carried, mlir::OpBuilder& builder) {
  mlir::Location location = loop.getLoc();
  mlir::OpBuilder inner(location.getContext());
  TensorBuilder build(inner, location);
  mlir::Region secondTrip;
  inner.createBlock(&secondTrip);
  build.create<YieldOp>(repeat(loop.getBody(), carried, inner));

  Value goesOn = storageOf(repeat(loop.getCondition(), carried, builder)[0]);
  auto index =
      FusionOp::create(builder, location, RankedTensorType::get({}, builder.getI32Type()), goesOn);
  Value flag = inner.createBlock(&index.getBody(), {}, goesOn.getType(), location)->getArgument(0);
  build.create<YieldOp>(build.convert(build.reshape(flag, {}), builder.getI32Type()));

  // Ties are made for the last branch first, which leaves the copies to the last trip.
  auto choice = CaseOp::create(builder, location, loop.getResultTypes(), index.getResult(0), 2);
  inner.createBlock(&choice.getBranches()[0]);
  build.create<YieldOp>(carried);
  choice.getBranches()[1].takeBody(secondTrip);
  return choice.getResults();
}

void alternate(WhileOp loop) {
  mlir::OpBuilder builder(loop);
  auto trips = loop->getAttrOfType<mlir::IntegerAttr>(kTripsAttribute);
  if (trips) {
    if (trips.getInt() % 2 == 1)
      loop->setOperands(repeat(loop.getBody(), loop.getInits(), builder));
    loop->setDiscardableAttr(kTripsAttribute, builder.getI64IntegerAttr(trips.getInt() / 2));
  }
  Operation* yield = loop.getBody().front().getTerminator();
  builder.setInsertionPoint(yield);
  SmallVector<Value> carried(yield->getOperands());
  yield->setOperands(trips ? repeat(loop.getBody(), carried, builder)
                           : repeatIfUnfinished(loop, carried, builder));
}

}  // namespace

LogicalResult alternateBuffers(FuncOp function, PassContext& context) {
  SmallVector<WhileOp> loops;
  function.walk([&](WhileOp loop) {
    if (isWorthAlternating(loop)) loops.push_back(loop);
  });
  for (WhileOp loop : loops) {
    if (context.fuel.spend()) alternate(loop);
  }
  return success();
}

}  // namespace meshwright
