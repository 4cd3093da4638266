#include "explain/steps.h"

#include <llvm/Support/CheckedArithmetic.h>

#include "fuse/views.h"
#include "ir/device_ops.h"
#include "ir/transfer_ops.h"

namespace meshwright::explanation {
namespace {

bool isStep(Operation* op) {
  return !isa<ConstantOp, ReshapeOp, UninitializedOp, DeviceIdOp, StartOp, PrefetchOp, WhileOp,
              CaseOp>(op) &&
         !op->hasTrait<mlir::OpTrait::IsTerminator>() && !op->getDiscardableAttr(kViewAttribute);
}

/// When the ops of `region` run, given when its loop or branch does.
Report::Occurrence entering(mlir::Region& region, Report::Occurrence when) {
  auto loop = dyn_cast<WhileOp>(region.getParentOp());
  if (!loop) return {.executions = when.executions, .conditional = true};
  auto trips = loop->getAttrOfType<mlir::IntegerAttr>(kTripsAttribute);
  const int64_t lastTests = &region == &loop.getCondition() ? when.executions.value_or(0) : 0;
  when.executions = trips && when.executions
                        ? llvm::checkedMulAdd(*when.executions, trips.getInt(), lastTests)
                        : std::nullopt;
  return when;
}

void addSteps(Operation* op, const BufferPlan& plan, Report::Occurrence when,
              std::vector<PlannedStep>& steps) {
  auto add = [&](bool copies) {
    when.step = std::ssize(steps);
    steps.push_back({op, copies, when});
  };
  if (plan.copies.contains(op)) add(/*copies=*/true);
  if (!isa<FuncOp, WhileOp, CaseOp>(op)) return isStep(op) ? add(/*copies=*/false) : void();
  for (mlir::Region& region : op->getRegions()) {
    const Report::Occurrence inside = isa<FuncOp>(op) ? when : entering(region, when);
    for (Operation& inner : region.front()) addSteps(&inner, plan, inside, steps);
  }
}

}  // namespace

std::vector<PlannedStep> stepsOf(FuncOp function, const BufferPlan& plan) {
  std::vector<PlannedStep> steps;
  addSteps(function, plan, {}, steps);
  return steps;
}

}  // namespace meshwright::explanation
