// What each kernel computes.
#include <set>

#include "codegen/step_notes.h"
#include "driver/diagnostics.h"
#include "explain/sections.h"
#include "explain/vocabulary.h"

namespace meshwright::explanation {
namespace {

Report::Kernel describeCopies(const PlannedStep& step, const BufferPlan& plan) {
  Report::Kernel kernel = {{step.when}, "copy", {"copy"}};
  // A function's own copies are of its arguments, and an op's of its operands.
  auto function = dyn_cast<FuncOp>(step.op);
  llvm::DenseMap<BufferId, Value> sources;
  for (Value value : function ? ValueRange(function.getArguments()) : step.op->getOperands())
    sources[plan.bufferOf(value)] = value;
  for (Copy copy : plan.copies.at(step.op)) {
    Value value = sources.lookup(function ? copy.to : copy.from);
    kernel.inputs.push_back(value ? toShape(value.getType())
                                  : Shape{ElementType::U8, {plan.buffers[copy.to].bytes}});
    kernel.bytes += 2 * plan.buffers[copy.to].bytes;
  }
  kernel.results = kernel.inputs;
  Operation* place = isa<YieldOp>(step.op) ? step.op->getParentOp() : step.op;
  kernel.sources = {sourceLineOf(place->getLoc())};
  return kernel;
}

}  // namespace

Report::Kernel describeKernel(const PlannedStep& step, const BufferPlan& plan) {
  Report::Kernel kernel;
  if (step.copies) {
    kernel = describeCopies(step, plan);
  } else {
    const StepNote note = noteOn(step.op);
    kernel = {{step.when},  note.kind, note.ops,        note.inputs,
              note.results, {},        note.operations, note.bytes};
    std::set<std::pair<std::string, unsigned>> lines;
    for (Operation* op : tellingOpsOf(step.op)) {
      SourceLine source = sourceLineOf(op->getLoc());
      if (lines.emplace(source.file, source.line).second) kernel.sources.push_back(source);
    }
  }
  std::erase(kernel.sources, SourceLine());
  return kernel;
}

}  // namespace meshwright::explanation
