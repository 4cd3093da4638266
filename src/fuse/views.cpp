#include "fuse/views.h"

#include "cluster/block_graph.h"
#include "fuse/library_kernels.h"
#include "fuse/passes.h"

namespace meshwright {
namespace {

/// A smaller slice is copied in no time.
constexpr int64_t kFewestViewBytes = 1024;

bool isReadOnlyByKernels(Value value) {
  return llvm::all_of(value.getUsers(), [&](Operation* user) {
    if (user->getBlock() != value.getParentBlock()) return false;
    return isa<ReshapeOp>(user) ? isReadOnlyByKernels(user->getResult(0))
                                : libraryKernelOf(user).has_value();
  });
}

bool isLargeContiguousSlice(Operation* op) {
  if (!isa<SliceOp, DynamicSliceOp>(op) || bytesOf(op->getResult(0)) < kFewestViewBytes)
    return false;
  auto slice = dyn_cast<SliceOp>(op);
  if (slice && llvm::any_of(slice.getStrides(), [](int64_t stride) { return stride != 1; }))
    return false;
  ArrayRef<int64_t> part = shapeOf(op->getResult(0));
  size_t inner = part.drop_while([](int64_t size) { return size == 1; }).size() - 1;
  return part.take_back(inner) == shapeOf(op->getOperand(0)).take_back(inner);
}

std::optional<SliceView> describe(FusionOp fusion) {
  if (fusion.getNumResults() != 1) return std::nullopt;
  Operation* op = storageOf(yieldedBy(fusion.getBody())[0]).getDefiningOp();
  if (!op || !isLargeContiguousSlice(op)) return std::nullopt;
  auto outside = [&](Value inside) {
    auto argument = dyn_cast<mlir::BlockArgument>(storageOf(inside));
    return argument ? fusion.getOperand(argument.getArgNumber()) : Value();
  };
  SliceView view = {outside(op->getOperand(0))};
  if (!view.table) return std::nullopt;

  ArrayRef<int64_t> whole = shapeOf(op->getOperand(0)), part = shapeOf(op->getResult(0));
  for (auto [d, stride] : llvm::enumerate(rowMajorStrides(whole))) {
    int64_t most = whole[d] - part[d], stepBytes = stride * bytesOf(elementOf(view.table));
    if (most == 0) continue;
    auto slice = dyn_cast<SliceOp>(op);
    if (auto known = slice ? slice.getStarts()[d] : integerSplatOf(op->getOperand(d + 1))) {
      view.offsetBytes += std::clamp<int64_t>(*known, 0, most) * stepBytes;
      continue;
    }
    Value start = outside(op->getOperand(d + 1));
    if (view.start || !start || !isSigned(elementOf(start)) || bytesOf(start) < 4)
      return std::nullopt;
    view = {view.table, view.offsetBytes, start, most, stepBytes};
  }
  return view;
}

/// Whether `table` lives, unchanged, for as long as `block` runs.
bool outlasts(Value table, mlir::Block& block) {
  table = storageOf(table);
  auto function = dyn_cast<FuncOp>(table.getParentBlock()->getParentOp());
  if (auto argument = dyn_cast<mlir::BlockArgument>(table); argument && function)
    return !function.getArgAttr(argument.getArgNumber(), kDonatedAttribute);
  return isa<WhileOp>(block.getParentOp()) && table.getParentBlock() != &block;
}

}  // namespace

bool couldBeView(Operation* op) {
  return isLargeContiguousSlice(op) && isReadOnlyByKernels(op->getResult(0));
}

std::optional<SliceView> viewOf(Value value) {
  auto fusion = storageOf(value).getDefiningOp<FusionOp>();
  return fusion && fusion->getDiscardableAttr(kViewAttribute) ? describe(fusion) : std::nullopt;
}

LogicalResult findViews(FuncOp function, PassContext& context) {
  if (context.memoryBudget) return success();
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (FusionOp fusion : block.getOps<FusionOp>()) {
      std::optional<SliceView> view = describe(fusion);
      if (view && outlasts(view->table, block) && isReadOnlyByKernels(fusion.getResult(0)) &&
          context.fuel.spend()) {
        fusion->setDiscardableAttr(kViewAttribute, mlir::UnitAttr::get(fusion.getContext()));
      }
    }
  });
  return success();
}

}  // namespace meshwright
