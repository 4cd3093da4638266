#include "codegen/schedule_builder.h"

#include "cluster/block_graph.h"
#include "codegen/communications.h"
#include "codegen/external_calls.h"
#include "codegen/shape_free.h"
#include "codegen/step_notes.h"
#include "fuse/library_kernels.h"
#include "fuse/matmul_axes.h"
#include "fuse/views.h"
#include "ir/device_ops.h"
#include "ir/transfer_ops.h"
#include "memory/scratch_layout.h"

namespace meshwright {

ScheduleBuilder::ScheduleBuilder(FuncOp function, const BufferPlan& plan, StageFunctions& functions)
    : plan_(plan), functions_(functions) {
  forEachControlBlock(
      function, [&](mlir::Block& block) { started_.insert_range(startedCollectives(block)); });
}

void ScheduleBuilder::moveInto(Schedule& schedule) && {
  schedule.steps = std::move(steps_);
  schedule.notes = std::move(notes_);
  schedule.communications = std::move(communications_);
  schedule.calls = std::move(calls_);
}

bool ScheduleBuilder::isKernel(Operation* op) const {
  if (isa<StartOp>(op)) return started_.contains(op);
  return !isa<ConstantOp, ReshapeOp, UninitializedOp, WhileOp, CaseOp>(op) &&
         !op->hasTrait<mlir::OpTrait::IsTerminator>() && !op->getDiscardableAttr(kViewAttribute);
}

int ScheduleBuilder::add(Step step, StepNote note) {
  steps_.push_back(std::move(step));
  notes_.push_back(std::move(note));
  return static_cast<int>(steps_.size()) - 1;
}

int ScheduleBuilder::addKernel(Operation* op) { return add(describeKernel(op), noteOn(op)); }

int ScheduleBuilder::addKernelPreferringShapeFree(Operation* op) {
  auto fusion = dyn_cast<FusionOp>(op);
  std::optional<ShapeFreeStep> step =
      fusion ? describeShapeFree(fusion, plan_, functions_) : std::nullopt;
  return step ? add(*std::move(step), noteOn(op)) : addKernel(op);
}

int ScheduleBuilder::addCopy(Copy copy, Operation* cause) {
  const PlannedBuffer& from = plan_.buffers[copy.from];
  return add(CopyStep{from.address, plan_.buffers[copy.to].address, from.bytes},
             noteOnCopy(from.bytes, cause));
}

int ScheduleBuilder::addControlFlow(Operation* op, FunctionId function) {
  return add(NativeStep{function}, noteOn(op));
}

Step ScheduleBuilder::describeKernel(Operation* op) {
  if (auto fusion = dyn_cast<FusionOp>(op)) return describe(fusion);
  if (auto tiled = dyn_cast<TiledOp>(op)) return describe(tiled);
  if (isTransfer(op)) return describeTransfer(op);
  if (isa<DeviceIdOp>(op)) return DeviceIdStep{plan_.addressOf(op->getResult(0))};
  if (isa<StartOp>(op) || isCommunication(op)) return describeCommunicationStep(op);
  if (auto call = dyn_cast<ExternalCallOp>(op)) {
    calls_.push_back(describeExternalCall(call));
    return CallStep{static_cast<int>(calls_.size()) - 1, addressesOf(call.getArrays())};
  }
  return describeLibraryCall(op);
}

TiledStep ScheduleBuilder::describe(FusionOp fusion) {
  StageFunctions::Defined defined = functions_.define(fusion, std::nullopt);
  Stage stage = {defined.function};
  for (Value operand : fusion.getOperands()) stage.operands.push_back({plan_.addressOf(operand)});
  for (Value result : fusion.getResults()) stage.operands.push_back({plan_.addressOf(result)});
  return {defined.tiling.rows, defined.tiling.tileRows, {std::move(stage)}};
}

TiledStep ScheduleBuilder::describe(TiledOp tiled) {
  ScratchLayout scratch = layOutScratch(tiled);
  TiledStep step = {.rows = static_cast<int64_t>(tiled.getRows()),
                    .tileRows = static_cast<int64_t>(tiled.getTileRows()),
                    .scratch = plan_.workspaces.lookup(tiled),
                    .scratchBytesPerWorker = scratch.bytes};
  mlir::IRMapping outside;
  outside.map(yieldedBy(tiled.getBody()), tiled.getResults());
  auto locate = [&](Value value) -> StageOperand {
    auto tile = scratch.tiles.find(storageOf(value));
    if (tile == scratch.tiles.end())
      return {plan_.addressOf(outside.lookupOrDefault(storageOf(value)))};
    return {{.offset = tile->second}, bytesOf(value) / step.rows};
  };

  for (Operation& op : tiled.getBody().front()) {
    if (!isKernel(&op)) continue;
    Stage& stage = step.stages.emplace_back();
    if (auto dot = dyn_cast<DotOp>(op)) {
      kernels::Matmul matmul = *toMatmul(dot);
      stage.rowScale = rowsOf(matmul) / step.rows;
      stage.work = MatmulStage{{std::move(matmul)}, scratch.workspaces.lookup(dot)};
    } else {
      StageFunctions::Defined defined =
          functions_.define(cast<FusionOp>(op), Tiling{step.rows, step.tileRows});
      stage.rowScale = defined.tiling.rows / step.rows;
      stage.work = defined.function;
    }
    for (Value operand : op.getOperands()) stage.operands.push_back(locate(operand));
    for (Value result : op.getResults()) stage.operands.push_back(locate(result));
  }
  return step;
}

Step ScheduleBuilder::describeTransfer(Operation* op) const {
  auto describe = [&](TransferStep::Kind kind, auto transfer, Value table, ArrayRef<int64_t> sizes,
                      Address window) {
    TransferStep step = {kind, plan_.addressOf(table), window, {}, bytesOf(elementOf(table))};
    auto moving = transfer.getMoving().begin();
    for (auto [whole, size, start] : llvm::zip(shapeOf(table), sizes, transfer.getStarts())) {
      step.dimensions.push_back({whole, size, start});
      if (start == kMovingStart) step.dimensions.back().start = plan_.addressOf(*moving++);
    }
    return step;
  };
  using enum TransferStep::Kind;
  if (auto prefetch = dyn_cast<PrefetchOp>(op))
    return describe(Prefetch, prefetch, prefetch.getTable(), prefetch.getSizes(), {});
  Value result = op->getResult(0);
  if (auto load = dyn_cast<LoadOp>(op))
    return describe(Load, load, load.getTable(), shapeOf(result), plan_.addressOf(result));
  if (auto store = dyn_cast<StoreOp>(op)) {
    return describe(Store, store, result, shapeOf(store.getWindow()),
                    plan_.addressOf(store.getWindow()));
  }
  return ClearStep{plan_.addressOf(result), bytesOf(result)};
}

LibraryStep ScheduleBuilder::describeLibraryCall(Operation* op) {
  LibraryStep step = {.kernel = *libraryKernelOf(op), .workspace = plan_.workspaces.lookup(op)};
  if (auto sort = dyn_cast<SortOp>(op)) step.comparator = functions_.defineComparator(sort);
  step.inputs = addressesOf(op->getOperands());
  step.results = addressesOf(op->getResults());
  for (auto [number, input] : llvm::enumerate(step.inputs)) {
    std::optional<SliceView> view = viewOf(op->getOperand(number));
    if (!view) continue;
    input = plan_.addressOf(view->table);
    input.offset += view->offsetBytes;
    if (!view->start) continue;
    step.shifts.push_back({static_cast<int>(number), plan_.addressOf(view->start),
                           bytesOf(view->start) == 8, view->mostSteps, view->stepBytes});
  }
  return step;
}

CommunicationStep ScheduleBuilder::describeCommunicationStep(Operation* op) {
  using enum CommunicationStep::Part;
  Operation* whole = isa<StartOp>(op) ? started_.at(op) : op;
  auto [number, isNew] = numbers_.try_emplace(whole, communications_.size());
  if (isNew) communications_.push_back(describeCommunication(whole));
  CommunicationStep::Part part = isNew ? Whole : Finish;
  return {number->second, whole == op ? part : Start, addressesOf(whole->getOperands()),
          addressesOf(whole->getResults())};
}

std::vector<Address> ScheduleBuilder::addressesOf(ValueRange values) const {
  std::vector<Address> addresses;
  for (Value value : values) addresses.push_back(plan_.addressOf(value));
  return addresses;
}

}  // namespace meshwright
