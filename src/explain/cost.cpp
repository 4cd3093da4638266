#include "explain/cost.h"

#include "codegen/step_notes.h"
#include "driver/compile_module.h"
#include "explain/steps.h"

namespace meshwright {
namespace {

void addCost(const explanation::PlannedStep& step, const BufferPlan& plan, RunCost& cost) {
  const auto add =
      [&, times = static_cast<double>(step.when.executions.value_or(1))](const StepNote& note) {
        cost.operations += times * static_cast<double>(note.operations);
        cost.bytes += times * static_cast<double>(note.bytes);
      };
  if (!step.copies) return add(noteOn(step.op));
  for (Copy copy : plan.copies.at(step.op)) add(noteOnCopy(plan.buffers[copy.to].bytes, step.op));
}

}  // namespace

Result<RunCost> estimateCost(std::string_view source, const CompileOptions& options) {
  RunCost cost;
  Status status = withImportedModule(source, options, [&](mlir::ModuleOp module) {
    Result<PassContext> context = runPasses(module, options, nullptr);
    if (!context.ok()) return context.status();
    for (FuncOp function : module.getOps<FuncOp>()) {
      const BufferPlan plan = planBuffers(function, *context);
      for (const auto& step : explanation::stepsOf(function, plan)) addCost(step, plan, cost);
    }
    return Status();
  });
  if (!status.ok()) return status;
  return cost;
}

}  // namespace meshwright
