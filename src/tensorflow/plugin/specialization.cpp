#include "tensorflow/plugin/specialization.h"

#include <llvm/ADT/StringExtras.h>

#include "driver/compile_module.h"
#include "driver/portable_program.h"
#include "driver/program_cache.h"
#include "ir/builder.h"
#include "tensorflow/lowering/lower.h"

namespace meshwright::tf {
namespace {

/// Has each new value of a variable overwrite the old, unless the run meets a fault. TensorFlow's
/// own ops can then start again from the same state, and raise their own error.
Status updateInPlace(FuncOp main, const LaunchPlan& plan, bool mayFault) {
  Operation* exit = main.front().getTerminator();
  mlir::OpBuilder ops(exit);
  TensorBuilder builder(ops, exit->getLoc());
  Value isSound;
  if (mayFault) {
    const Value fault = exit->getOperands().back();
    isSound = builder.apply(PointwiseKind::Eq, fault, builder.splatLike(fault, 0));
  }
  for (const auto [number, variable] : llvm::enumerate(plan.parameters)) {
    if (variable.passing != Passing::Locked || !variable.result) continue;
    const Value before = main.getArgument(number), after = exit->getOperand(*variable.result);
    if (before.getType() != after.getType())
      return {StatusCode::Unimplemented, "it reads a variable and then changes its shape"};
    main.setArgAttr(number, kDonatedAttribute, ops.getI64IntegerAttr(*variable.result));
    if (!isSound) continue;
    const Value everywhere = builder.broadcast(isSound, typeOf(after).getShape(), {});
    exit->setOperand(*variable.result, builder.select(everywhere, after, before));
  }
  return {};
}

}  // namespace

std::string Operand::toString() const {
  constexpr size_t kMostShown = 16;
  std::string text = shape.toString();
  if (!value) return text;
  const std::optional<std::vector<int64_t>> numbers = value->integers();
  if (!numbers || numbers->size() > kMostShown)
    return text + " with digest " + llvm::utohexstr(std::hash<std::string>()(*value->bytes));
  const std::string list = llvm::join(
      llvm::map_range(*numbers, [](int64_t number) { return std::to_string(number); }), ", ");
  return text + " = " + (shape.dimensions.empty() ? list : "[" + list + "]");
}

Result<Specialization> specialize(const LaunchPlan& plan, const Signature& signature,
                                  const Configuration& configuration) {
  std::vector<Argument> arguments;
  for (const Operand& operand : signature) arguments.push_back({operand.shape, operand.value});
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  const Prepared& prepared = plan.prepared;
  Result<Lowered> lowered =
      lower(prepared.function, prepared.library, arguments, context, {.detectFaults = true});
  if (!lowered.ok()) return lowered.status();
  mlir::ModuleOp module = *lowered->module;
  const bool mayFault = !lowered->faults.empty();
  if (Status status = updateInPlace(module.lookupSymbol<FuncOp>("main"), plan, mayFault);
      !status.ok())
    return status;

  const CompileOptions options = toCompileOptions(configuration.settings);
  std::string description;
  if (!options.cacheDirectory.empty()) llvm::raw_string_ostream(description) << module;
  // The name is no part of the description, since it depends on what the process ran before.
  module.setName(prepared.function.name);
  auto program = compileThroughCache(description, options, [&](const CompileOptions& chosen) {
    return compileModule(module, chosen);
  });
  if (!program.ok()) return program.status();
  return Specialization{*program, std::move(lowered->faults), Runner::shared((*program)->workers),
                        configuration.budget};
}

}  // namespace meshwright::tf
