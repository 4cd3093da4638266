#include <llvm/ADT/SetVector.h>

#include "cluster/block_graph.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/passes.h"
#include "ir/builder.h"
#include "simplify/ranges.h"
#include "simplify/sweep.h"

namespace meshwright {
namespace {

/// Below this, a second pass over a table costs less than the code that would save it.
constexpr int64_t kFewestElements = 1024;
/// How many ops the search for a table among the sources of its update may visit.
constexpr size_t kSearchedOps = 256;

/// Whether the trips of `loop` write each row of a slot once, and nothing there reads it.
bool overwritesSlot(WhileOp loop, unsigned slot, int64_t trips) {
  Value table = loop.getBody().getArgument(slot);
  auto update = yieldedBy(loop.getBody())[slot].getDefiningOp<DynamicUpdateSliceOp>();
  if (!update || update.getInput() != table || !table.hasOneUse() || !update->hasOneUse() ||
      !loop.getCondition().getArgument(slot).use_empty() ||
      countOf(table) / countOf(update.getUpdate()) != trips) {
    return false;
  }
  for (auto [start, whole, part] :
       llvm::zip(update.getStarts(), shapeOf(table), shapeOf(update.getUpdate()))) {
    if (part == whole) continue;
    std::optional<LoopCounter> row = counterIn(loop, start);
    if (!row || whole != part * trips || std::abs(row->step) != part ||
        row->start != (row->step > 0 ? 0 : whole - part) ||
        !llvm::isIntN(elementOf(start).getIntOrFloatBitWidth(), whole)) {
      return false;
    }
  }
  return true;
}

void skipOverwrittenFills(WhileOp loop, Fuel& fuel) {
  std::optional<int64_t> trips = tripCountOf(loop);
  if (!trips) return;
  mlir::OpBuilder builder(loop);
  for (mlir::OpOperand& init : loop->getOpOperands()) {
    if (countOf(init.get()) > kTinyElements &&
        overwritesSlot(loop, init.getOperandNumber(), *trips) && fuel.spend()) {
      init.set(UninitializedOp::create(builder, loop.getLoc(), init.get().getType()));
    }
  }
}

/// Whether the nest that computes the update would read the table.
bool readsOwnTable(DynamicUpdateSliceOp op) {
  llvm::SmallSetVector<Value, 16> sources;
  sources.insert(op.getUpdate());
  for (size_t next = 0; next < std::min(sources.size(), kSearchedOps); ++next) {
    Operation* source = sources[next].getDefiningOp();
    if (source && source->getBlock() == op->getBlock() && isElemental(source))
      sources.insert_range(source->getOperands());
  }
  return sources.contains(op.getInput());
}

/// Such an update would be stored, and then copied into the table.
void rewriteWholeTable(DynamicUpdateSliceOp op, Fuel& fuel) {
  Value update = op.getUpdate();
  if (countOf(op) < kFewestElements || 4 * countOf(update) < 3 * countOf(op)) return;
  Dimensions low;
  for (auto [start, whole, part] : llvm::zip(op.getStarts(), shapeOf(op), shapeOf(update))) {
    std::optional<int64_t> known = whole == part ? 0 : integerSplatOf(start);
    if (!known) return;
    low.push_back(std::clamp<int64_t>(*known, 0, whole - part));
  }
  if (!update.hasOneUse() || !readsOwnTable(op) || !fuel.spend()) return;

  mlir::OpBuilder builder(op);
  TensorBuilder build(builder, op.getLoc());
  auto padded = [&](Value window) -> Value {
    Value zero = build.splat(RankedTensorType::get({}, elementOf(window)), 0);
    return build.create<PadOp>(typeOf(window).clone(shapeOf(op)), window, zero, low,
                               Dimensions(low.size(), 0));
  };
  Value inside = padded(build.splat(typeOf(update).clone(builder.getI1Type()), 1));
  op.replaceAllUsesWith(build.select(inside, padded(update), op.getInput()));
}

}  // namespace

LogicalResult streamlineUpdates(FuncOp function, PassContext& context) {
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (Operation& op : block) {
      if (auto loop = dyn_cast<WhileOp>(op)) skipOverwrittenFills(loop, context.fuel);
      if (auto update = dyn_cast<DynamicUpdateSliceOp>(op)) rewriteWholeTable(update, context.fuel);
    }
  });
  eraseDeadOps(function.front());
  return success();
}

}  // namespace meshwright
