#pragma once

#include "codegen/stage_functions.h"
#include "memory/buffer_plan.h"

namespace meshwright {

/// Describes kernels and copies as steps for the runtime.
class ScheduleBuilder {
 public:
  ScheduleBuilder(FuncOp function, const BufferPlan& plan, StageFunctions& functions);

  /// Whether `op` computes something, rather than only naming memory or steering control.
  bool isKernel(Operation* op) const;

  /// These return the number of the new step.
  int addKernel(Operation* op);
  int addKernelPreferringShapeFree(Operation* op);
  int addCopy(Copy copy, Operation* cause);
  int addControlFlow(Operation* op, FunctionId function);

  void moveInto(Schedule& schedule) &&;

 private:
  int add(Step step, StepNote note);
  Step describeKernel(Operation* op);
  TiledStep describe(FusionOp fusion);
  TiledStep describe(TiledOp tiled);
  Step describeTransfer(Operation* op) const;
  LibraryStep describeLibraryCall(Operation* op);
  CommunicationStep describeCommunicationStep(Operation* op);
  std::vector<Address> addressesOf(ValueRange values) const;

  const BufferPlan& plan_;
  StageFunctions& functions_;
  std::vector<Step> steps_;
  std::vector<StepNote> notes_;
  std::vector<Communication> communications_;
  std::vector<ExternalCall> calls_;
  /// The collective that each start begins, and the number of each that has been described.
  llvm::DenseMap<Operation*, Operation*> started_;
  llvm::DenseMap<Operation*, int> numbers_;
};

}  // namespace meshwright
