#include "interpreter/machine.h"

#include <llvm/ADT/TypeSwitch.h>

#include "ir/device_ops.h"

namespace meshwright::interpreter {
namespace {

template <typename... Ops>
struct OpList {
  static bool contains(Operation* op) { return isa<Ops...>(op); }
  static Arrays run(Operation* op, Operands in) {
    return llvm::TypeSwitch<Operation*, Arrays>(op).Case<Ops...>(
        [&](auto typed) { return Arrays{evaluate(typed, in)}; });
  }
};

using TensorOps =
    OpList<AttentionOp, AttentionGradientOp, BroadcastOp, CholeskyOp, ConcatenateOp, ConstantOp,
           ConvolutionOp, DotOp, DynamicSliceOp, DynamicUpdateSliceOp, FftOp, GatherOp, IotaOp,
           PadOp, PointwiseOp, ReduceOp, ReduceWindowOp, ReshapeOp, ReverseOp, ScanOp, ScatterOp,
           SelectAndScatterOp, SliceOp, SortByKeyOp, SortOp, TopKOp, TransposeOp, TriangularSolveOp,
           UninitializedOp>;

bool endsManual(Operation* op) { return isa<YieldOp>(op) && isa<ManualOp>(op->getParentOp()); }

Arrays resultsOf(Machine machine) {
  machine.run();
  return machine.values();
}

}  // namespace

bool isLocal(Operation* op) {
  return TensorOps::contains(op) || isa<BarrierOp, CaseOp, FuncOp, FusionOp, PlaceOp,
                                        mlir::func::ReturnOp, TiledOp, WhileOp, YieldOp>(op);
}

void Machine::run() {
  while (op_ && !involvesDevices(op_) && !endsManual(op_)) step();
}

void Machine::step() {
  if (isa<YieldOp, mlir::func::ReturnOp>(op_)) return leaveRegion();
  if (auto loop = dyn_cast<WhileOp>(op_)) {
    carried_.push_back(in_);
    return enter(loop.getCondition(), in_);
  }
  if (auto choice = dyn_cast<CaseOp>(op_)) {
    uint64_t last = choice.getBranches().size() - 1;
    return enter(choice.getBranches()[std::min(in_[0].get(0).bits, last)], {});
  }
  if (isa<FusionOp, TiledOp>(op_)) return enter(op_->getRegion(0), in_);
  complete(isa<BarrierOp, ConstrainOp, PlaceOp>(op_) ? in_ : TensorOps::run(op_, in_));
}

void Machine::leaveRegion() {
  mlir::Region* region = op_->getParentRegion();
  op_ = region == region_ ? nullptr : region->getParentOp();
  if (!op_) return;
  auto loop = dyn_cast<WhileOp>(op_);
  if (!loop) return complete(in_);
  // After the body, the loop starts over with what the body gave.
  if (region == &loop.getBody()) return;
  const bool again = in_[0].get(0).bits != 0;
  Arrays carried = carried_.pop_back_val();
  if (again) return enter(loop.getBody(), carried);
  complete(std::move(carried));
}

void Machine::enter(mlir::Region& region, Operands arguments) {
  for (auto [argument, value] : llvm::zip(region.getArguments(), arguments)) {
    values_.insert_or_assign(argument, value);
  }
  moveTo(&region.front().front());
}

void Machine::complete(Arrays results) {
  if (endsManual(op_)) op_ = op_->getParentOp();
  if (op_ == root_) {
    op_ = nullptr;
    in_ = std::move(results);
    return;
  }
  for (auto [result, value] : llvm::zip(op_->getResults(), results)) {
    values_.insert_or_assign(result, std::move(value));
  }
  moveTo(op_->getNextNode());
}

void Machine::moveTo(Operation* op) {
  op_ = op;
  in_.clear();
  for (Value operand : op->getOperands()) {
    in_.push_back(values_.at(operand));
    // Let go of what cannot be needed again.
    if (operand.hasOneUse() && operand.getParentBlock() == op->getBlock()) values_.erase(operand);
  }
}

Arrays evaluateOp(Operation* op, Operands in) { return resultsOf({op, in}); }

Arrays evaluateRegion(mlir::Region& region, Operands arguments) {
  return resultsOf({region, arguments});
}

}  // namespace meshwright::interpreter
