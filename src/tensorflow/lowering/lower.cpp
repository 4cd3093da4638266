#include "tensorflow/lowering/lower.h"

#include <set>

#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/Verifier.h>

#include "simplify/sweep.h"
#include "support/binary.h"
#include "support/shape_text.h"
#include "tensorflow/lowering/node_lowering.h"
#include "tensorflow/lowering/schedule.h"
#include "tensorflow/lowering/support.h"

namespace meshwright::tf {
namespace {

Status checkArguments(const Function& function, std::span<const Argument> arguments) {
  for (auto [id, argument] : llvm::zip(function.arguments, arguments)) {
    if (Status limits = checkLimits(argument.shape); !limits.ok()) return limits;
    const Node& node = function.body.nodes[id];
    const std::optional<ElementType> declared = elementTypeOf(node.attributes.get<DataType>("T"));
    if (declared && *declared != argument.shape.type) {
      return {StatusCode::InvalidArgument, "argument " + quote(node.name) + " takes " +
                                               std::string(nameOf(*declared)) + ", not " +
                                               argument.shape.toString()};
    }
  }
  return {};
}

/// The values that stand for the arguments in the body.
Values bindArguments(FuncOp main, std::span<const Argument> arguments, FunctionLowering& lowering) {
  TensorBuilder build(lowering.builder(), main.getLoc());
  Values values(main.getArguments());
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    if (argument.isDonated) main.setArgAttr(index, kDonatedAttribute, build.ops().getUnitAttr());
    if (!argument.value) continue;
    const mlir::DenseElementsAttr elements = elementsOf(*argument.value, main.getContext());
    if (elements && elements.getType() == values[index].getType()) {
      values[index] = build.constant(elements);
    } else {
      lowering.fail(StatusCode::InvalidArgument, "the value of argument " + std::to_string(index) +
                                                     " is not " + argument.shape.toString());
    }
  }
  return values;
}

Status verifyModule(mlir::ModuleOp module) {
  std::string problem;
  const mlir::ScopedDiagnosticHandler handler(module.getContext(), [&](mlir::Diagnostic& fault) {
    problem = fault.str();
    return success();
  });
  if (succeeded(mlir::verify(module))) return {};
  return {StatusCode::Internal, "the lowered graph is not valid: " + problem};
}

}  // namespace

Status checkSupport(const Function& entry, const Library& library) {
  struct Group {
    const Node* first = nullptr;
    int count = 0;
  };
  std::map<std::pair<std::string, std::string>, Group> groups;
  Support support(library);
  std::vector<const Function*> pending = {&entry};
  std::set<const Function*> seen = {&entry};
  while (!pending.empty()) {
    const Function& function = *pending.back();
    pending.pop_back();
    const Result<std::vector<NodeId>> schedule = scheduleOf(function);
    if (!schedule.ok()) return schedule.status();
    for (NodeId id : *schedule) {
      const Node& node = function.body.nodes[id];
      if (const std::optional<CallSite> site = callSiteOf(node, library)) {
        for (const std::string& name : site->callees) {
          const auto callee = library.find(name);
          if (callee != library.end() && seen.insert(&callee->second).second) {
            pending.push_back(&callee->second);
          }
        }
      } else if (const std::optional<std::string> refusal = support.refusalOf(node)) {
        Group& group = groups[{node.op, *refusal}];
        if (group.count++ == 0) group.first = &node;
      }
    }
  }
  if (groups.empty()) return {};
  std::string message = "unsupported ops:";
  for (const auto& [key, group] : groups) {
    message += "\n  " + subjectOf(*group.first);
    if (group.count > 1) message += " and " + std::to_string(group.count - 1) + " more";
    message += ": " + key.second;
  }
  return {StatusCode::Unimplemented, std::move(message)};
}

Result<Lowered> lower(const Function& function, const Library& library,
                      std::span<const Argument> arguments, mlir::MLIRContext& context,
                      const LowerOptions& options) {
  if (Status support = checkSupport(function, library); !support.ok()) return support;
  if (Status fit = checkArguments(function, arguments); !fit.ok()) return fit;

  context.loadDialect<MwDialect, mlir::func::FuncDialect>();
  mlir::OpBuilder builder(&context);
  TensorBuilder build(builder, mlir::NameLoc::get(builder.getStringAttr(function.name)));
  Lowered lowered{mlir::ModuleOp::create(build.location())};
  builder.setInsertionPointToStart(lowered.module->getBody());
  const SmallVector<Type> types = llvm::map_to_vector(arguments, [&](const Argument& each) -> Type {
    return RankedTensorType::get(each.shape.dimensions, toMlirType(each.shape.type, &context));
  });
  auto main = build.create<FuncOp>("main", builder.getFunctionType(types, {}));
  builder.setInsertionPointToStart(main.addEntryBlock());
  for (auto [id, argument] : llvm::zip(function.arguments, main.getArguments())) {
    argument.setLoc(mlir::NameLoc::get(builder.getStringAttr(function.body.nodes[id].name)));
  }

  FunctionLowering lowering(library, builder);
  if (options.detectFaults) {
    lowering.fault = build.splat(RankedTensorType::get({}, builder.getI32Type()), 0);
  }
  Values results = lowering.lowerBody(function, bindArguments(main, arguments, lowering));
  if (!lowering.ok()) return lowering.status();
  lowered.faults = std::move(lowering.faultMessages);
  if (!lowered.faults.empty()) results.push_back(lowering.fault);
  build.create<mlir::func::ReturnOp>(results);
  main.setFunctionType(builder.getFunctionType(types, ValueRange(results).getTypes()));

  // Most of the arithmetic of shapes is now unused.
  eraseDeadOps(main.front());
  if (Status validity = verifyModule(*lowered.module); !validity.ok()) return validity;
  return lowered;
}

}  // namespace meshwright::tf
